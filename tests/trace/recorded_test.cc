// The traced kernel's own schedule.
#include "framework/observe/explainer.h"
#include "framework/report/explanation_report.h"
#include "framework/study/recorded_run.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

Workload WithBystanders(const Story& story, const std::string& tree) {
  return story.Read({.tree = tree, .with_dropped_threads = true});
}

RunResult AsRecorded(const Workload& workload) {
  const RunResult result = Ok(RecordedResult(workload));
  CheckIdentities(result);
  return result;
}

Wait LongestRecordedWait(const Workload& workload, const std::string& task) {
  const RunResult result = AsRecorded(workload);
  Explainer explainer(workload.machine.Layout(), result, task, 1);
  Ok(RecordedResult(workload, {&explainer}));
  const Explanation explanation = explainer.Finish(result.elapsed);
  REQUIRE(explanation.worst.size() == 1);
  return explanation.worst.front();
}

TEST_CASE("a recording has the times of the trace, and the tasks of the replay") {
  Story story({"make", "cc", "cc", "backup"});
  story.At(0).Switch("R", 1).At(1000).Fork(2).Fork(3).At(2000).Switch("S", 3, 125);
  story.At(5000).Switch("R", 4).At(9000).Switch("S", 2).At(10000).Wake(1);
  story.At(10500).Exit().Switch("X", 1).At(11000).Switch("S", 3, 125).At(12000).Switch("S", 0);
  const Workload workload = WithBystanders(story.At(15000).Switch("R", 4), "make");
  const RunResult result = AsRecorded(workload);
  CHECK(result.host == "recorded");
  CHECK(result.elapsed == 12ms);
  CHECK(result.overhead == 4ms);
  CHECK(result.idle == 0ms);
  CHECK(result.switches == 5);
  CHECK(TaskNamed(result, "make").wake_latency.max == 500us);
  CHECK(TaskNamed(result, "cc-2").start_latency == 8ms);
  CHECK(TaskNamed(result, "cc-2").end == 10500us);
  CHECK(TaskNamed(result, "cc-3").run == 4ms);
  CHECK(TaskNamed(result, "cc-3").wait == 1ms + 6ms);
  CHECK(TaskNamed(result, "cc-3").nice == 5);
  const RunResult replayed = Replayed(workload);
  CHECK(std::ranges::equal(result.tasks, replayed.tasks, {}, &TaskResult::name, &TaskResult::name));
  CHECK(std::ranges::equal(result.groups, replayed.groups, {}, &GroupResult::name,
                           &GroupResult::name));
}

TEST_CASE("a recorded wait is split among rivals, an idle CPU and missing events") {
  Story story({"app", "backup"});
  story.At(0).Switch("R", 1).At(1000).Switch("S", 0).At(2000).Wake(1, 'h').At(2500).Switch("R", 2);
  story.At(5500).Wake(2, 'h').Raw("CPU:0 [LOST 7 EVENTS]");
  story.At(7500).Switch("S", 1).At(8000).Switch("S", 0);
  const Wait wait = LongestRecordedWait(WithBystanders(story, "app"), "app");
  const RecordedWait parts = wait.recorded.value_or(RecordedWait());
  CHECK(wait.length == 5500us);
  CHECK(parts.own_cpu_idle == 500us);
  CHECK(parts.behind_dropped == 3ms);
  CHECK(parts.unknown == 2ms);
  REQUIRE(wait.rivals.size() == 1);
  CHECK(wait.rivals.front().name == "backup-2");
  CHECK(wait.reasons.empty());
  CHECK(WaitSentences(wait, "recorded").back() ==
        Has{"For 2.00ms of the waiting time, events are"});
}

TEST_CASE("the rivals of a recorded wait are those of the run queues that held the task") {
  Story story({"app", "left", "right"});
  story.At(0, 0).Switch("R", 2).At(0, 1).Switch("R", 3).At(1000, 0).Wake(1, 'h');
  story.Raw(
      "left-2 [000] d..2. 100.004000: sched_migrate_task: comm=app pid=1 prio=120 "
      "orig_cpu=0 dest_cpu=1");
  story.At(5000, 1).Switch("R", 1).At(6000, 1).Switch("S", 3);
  const Wait wait = LongestRecordedWait(WithBystanders(story, "app"), "app");
  CHECK(wait.after == "wake-up");
  REQUIRE(wait.rivals.size() == 2);
  CHECK(wait.rivals[0].name == "left-2");
  CHECK(wait.rivals[0].time == 3ms);
  CHECK(wait.rivals[1].time == 1ms);
}

TEST_CASE("a task is throttled if its CPU goes idle beside it, but not if the CPU wakes slowly") {
  Story story({"app", "kworker"});
  story.At(0).Switch("R", 1).At(8000).Switch("R", 0).At(50000).Switch("R", 2);
  story.At(51000).Switch("S", 0).At(100000).Switch("R", 1).At(101000).Switch("S", 0);
  story.At(110000).Wake(1, 'h').At(115000).Switch("R", 1).At(116000).Switch("S", 0);
  const RunResult result = AsRecorded(story.Read({.tree = "app"}));
  CHECK(TaskNamed(result, "app").throttled == 92ms);
  CHECK(TaskNamed(result, "app").wait == 97ms);
}

TEST_CASE("a recording invents no wake latency, and counts a wait that the trace cuts off") {
  Story story({"app", "hog"});
  story.At(0).Switch("R", 1).At(1000).Switch("S", 0).At(2000).Switch("R", 1);
  story.At(3000).Switch("R", 2).At(9000).Wake(2, 'h');
  const RunResult result = AsRecorded(WithBystanders(story, "app"));
  CHECK(TaskNamed(result, "app").wake_latency.count == 0);
  CHECK(TaskNamed(result, "app").unfinished_wait == 6ms);
}

}  // namespace
}  // namespace plugsched
