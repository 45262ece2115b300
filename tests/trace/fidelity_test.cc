// The check of a replay against its recording.
#include "framework/study/measure_fidelity.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

Fidelity Checked(Workload workload) {
  REQUIRE(MeasureFidelity(workload, {{.in_process = true}}).ok());
  return workload.fidelity.value_or(Fidelity());
}

Fidelity CheckedRecording(const std::string& name) {
  return Checked(Ok(ReadWorkloadFile(SOURCE_DIR "/tests/trace/recordings/" + name)));
}

std::string DoubtOf(const Fidelity& fidelity, const std::string& kind) {
  const auto doubt = std::ranges::find(fidelity.doubts, kind, &Caveat::kind);
  return doubt != fidelity.doubts.end() ? doubt->message : "";
}

// Three hogs of one name share a CPU for 1.2 s, and take turns of 10 ms in the given order.
Story HogsTakingTurns(const std::vector<int>& order) {
  Story story({"hog", "hog", "hog"});
  for (size_t turn = 0; turn < 120; ++turn)
    story.At(static_cast<int64_t>(turn) * 10'000).Switch("R", order[turn % order.size()]);
  return story.At(1'200'000).Switch("S", 0);
}

TEST_CASE("a replay that lacks a quota is doubted, and throttling is named") {
  CHECK(DoubtOf(CheckedRecording("quota-8-of-100ms.ftrace.txt"), "elapsed") ==
        Has{"took 408ms (likely cause: throttling"});
}

TEST_CASE("a replay that turns an even split into 98 to 2 is doubted, and groups are named") {
  const Fidelity fidelity = CheckedRecording("autogroup.trace.gz");
  CHECK(DoubtOf(fidelity, "elapsed").empty());
  CHECK(DoubtOf(fidelity, "share") == Has{"fg_hog"});
  CHECK(DoubtOf(fidelity, "share") == Has{"autogroups"});
}

TEST_CASE("a task with little CPU time is judged by its wake latency") {
  const Fidelity fidelity = CheckedRecording("cyclictest.trace.gz");
  CHECK(DoubtOf(fidelity, "latency") == Has{"cyclictest"});
  CHECK(DoubtOf(fidelity, "latency") == Has{"background load"});
  CHECK(DoubtOf(fidelity, "wait") == Has{"was 358ms"});
}

TEST_CASE("a good replay of a build is not doubted, but keeps the doubts of the reader") {
  Workload workload = Ok(ReadWorkloadFile(SOURCE_DIR "/configs/traces/build.trace"));
  const Fidelity fidelity = Checked(workload);
  CHECK(fidelity.doubts.empty());
  CHECK(std::ranges::count(fidelity.busy_tasks, "cc1", &TaskFidelity::name) == 1);
  if (workload.fidelity) workload.fidelity->doubts.push_back({"guess", 1, "it was guessed"});
  CHECK(DoubtOf(Checked(workload), "guess") == "it was guessed");
}

TEST_CASE("a wrong split among hogs of one name is not hidden by their total") {
  CHECK(Checked(HogsTakingTurns({1, 2, 3}).Read()).doubts.empty());
  // The two that got a sixth each get a third in the replay.
  const Fidelity fidelity = Checked(HogsTakingTurns({1, 2, 1, 1, 3, 1}).Read());
  CHECK(DoubtOf(fidelity, "share") == Has{"hog-"});
}

TEST_CASE("the numbered threads of a pool are judged together") {
  // Each runs its 50 ms in one turn, which no fair scheduler would repeat, but their total agrees.
  Story story({"main", "pool-1", "pool-2", "pool-3", "pool-4"});
  story.At(0).Switch("R", 1).Fork(2).Fork(3).Fork(4).Fork(5);
  for (int64_t turn = 0; turn < 4; ++turn)
    story.At(turn * 50'000).Switch("S", static_cast<int>(5 - turn));
  const Fidelity fidelity = Checked(story.At(200'000).Switch("S", 0).Read());
  CHECK(fidelity.doubts.empty());
  REQUIRE(fidelity.busy_tasks.size() == 1);
  CHECK(fidelity.busy_tasks.front().name == "pool-*");
  CHECK(fidelity.busy_tasks.front().recorded.wait == 50ms + 100ms + 150ms);
}

TEST_CASE("a replay is doubted if much of the CPU time was lost, even if its figures agree") {
  Story story({"hog"});
  story.At(0).Switch("R", 1).At(100'000).Wake(1, 'h').At(100'000).Switch("R", 0);
  story.At(100'001).Switch("R", 1).Unseen(0).At(400'000).Switch("R", 1).At(500'000).Switch("S", 0);
  CHECK(DoubtOf(Checked(story.Read()), "lost_events") == Has{"300ms"});
}

}  // namespace
}  // namespace plugsched
