// What a hunt makes of cgroups, quotas and deadline tasks.
#include "absl/strings/str_cat.h"
#include "framework/input/workload_reader.h"
#include "framework/report/workload_toml.h"
#include "framework/study/hunt/harm.h"
#include "framework/study/hunt/ideal.h"
#include "framework/study/hunt/mutator.h"
#include "framework/study/runs.h"
#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

RunResult RunFor2s(const std::string& text, const Contender& contender) {
  const Workload workload = Ok(ParseWorkload("duration = '2s'\n" + text, "test"));
  return Ok(RunJob({&workload, &contender}));
}

Contender Nested(const std::string& bug) {
  return {Ok(FindPlugin(BINARY_DIR "/tests/nested.so")), SettingsOf({"bug=" + bug})};
}

double ScoreOf(HuntGoal goal, const std::string& text, const Contender& tested,
               const Contender& reference) {
  return HarmIn(goal, RunFor2s(text, tested), RunFor2s(text, reference), IsIdeal(reference.plugin),
                {}, CgroupWeightsUnder(tested.plugin, reference.plugin))
      .score;
}

constexpr const char* kWeightedHogs = R"(
  cgroup."/a".weight = 300
  cgroup."/a/small".weight = 25
  task = [{ name = "root", do = ["run forever"] },
          { name = "big", count = 2, cgroup = "/a/big", do = ["run forever"] },
          { name = "small", cgroup = "/a/small", nice = -5, do = ["run forever"] }])";

TEST_CASE("the ideal scheduler divides a cgroup's weight, unless it is to see flat tasks") {
  const RunResult nested = RunFor2s(kWeightedHogs, {IdealPlugin(true)});
  CHECK(CpuPercent(nested, "root") == Near(25, 0.2));
  CHECK(CpuPercent(nested, "big.0") == Near(75 * 0.8 / 2, 0.2));
  CHECK(CpuPercent(nested, "small") == Near(75 * 0.2, 0.2));
  CHECK(ShareByWeight(nested, TaskNamed(nested, "small"), CgroupWeights::kHonouredByBoth) ==
        Near(15, 0.001));
  const RunResult flat = RunFor2s(kWeightedHogs, {IdealPlugin(false)});
  CHECK(CpuPercent(flat, "root") == Near(100 / (3 + 3.05), 0.2));  // 1.25^5
}

TEST_CASE("the ideal scheduler favours no task that a deadline task displaces") {
  const RunResult result = RunFor2s(R"(task = [
      { name = "a", do = ["run forever"] }, { name = "b", nice = 5, do = ["run forever"] },
      { name = "reserved", policy = "deadline 1ms 2ms 2ms", do = ["run forever"] }])",
                                    {IdealPlugin()});
  CHECK(CpuPercent(result, "b") == Near(50 / (1 + 3.05), 0.2));
}

TEST_CASE("cgroup weights are harm only if a scheduler that knows them gets them wrong") {
  const Contender flat{Ok(FindPlugin("round_robin"))};
  const Contender ideal{IdealPlugin(true)};
  const std::string hogs = R"(
    cgroup."/small".weight = 10
    task = [{ name = "big", do = ["run forever"] },
            { name = "small", count = 3, cgroup = "/small", do = ["run forever"] }])";
  const auto score = [&](const Contender& tested, const Contender& reference) {
    return ScoreOf(HuntGoal::kStarvation, hogs, tested, reference);
  };
  CHECK(score(Nested("none"), ideal) < kMinScore);
  CHECK(score(flat, {IdealPlugin(false)}) < kMinScore);
  CHECK(score(flat, Nested("none")) == 0);
  CHECK(score(Nested("none"), flat) == 0);
  CHECK(score(Nested("ignores_weights"), ideal) == Near(100 / 1.1 / 25.1, 0.1));
}

// With a slice of 100 ms the editor waits long for the hog, which is harm only in the plain case.
TEST_CASE("a wait that a quota, a reservation or an idle cgroup explains is no harm") {
  const Contender slow{Ok(FindPlugin("round_robin")), SettingsOf({"slice=100"})};
  const auto editor_and = [](const std::string& cgroup, const std::string& other) {
    return absl::StrCat(R"(
      cgroup."/limited".max = "50ms / 100ms"
      cgroup."/idle".idle = true
      task = [{ name = "editor", repeat = "forever", do = ["sleep 7ms", "run 100us"], cgroup = ")",
                        cgroup, "\" }, { name = 'hog', do = ['run forever'], ", other, " }]");
  };
  const auto score = [](const std::string& text, const Contender& tested) {
    return ScoreOf(HuntGoal::kLatency, text, tested,
                   {IdealPlugin(HonoursCgroupWeights(tested.plugin))});
  };
  CHECK(score(editor_and("/", "nice = 0"), slow) > 40);
  CHECK(score(editor_and("/limited", "cgroup = '/limited'"), slow) < kMinScore);
  CHECK(score(editor_and("/", "policy = 'deadline 50ms 100ms 100ms'"), slow) < kMinScore);
  CHECK(score(editor_and("/idle", "nice = 0"), Nested("none")) < kMinScore);
}

TEST_CASE("nice that has no effect across cgroups is no inversion") {
  CHECK(ScoreOf(HuntGoal::kNiceInversion, R"(task = [
      { name = "strong", nice = -10, cgroup = "/a", do = ["run forever"] },
      { name = "weak", nice = 10, cgroup = "/b", do = ["run forever"] }])",
                Nested("none"), {IdealPlugin(true)}) == 0);
}

TEST_CASE("mutations make cgroups, quotas and deadline tasks, and are valid") {
  Mutator mutator({.duration = 1s}, true, 1);
  std::string all;
  for (int trial = 0; trial < 100; ++trial) {
    const Workload donor = mutator.Generate();
    const Workload mutant = mutator.Mutate(mutator.Generate(), donor);
    if (mutant.pipes.empty()) CHECK(ReadBack(mutant).status() == absl::OkStatus());
    all += WorkloadToml(mutant);
  }
  for (const char* words : {"\nweight = ", "\nidle = ", "\nmax = ", "\"/a/c\"", "\"deadline "})
    CHECK(all == Has{words});
}

}  // namespace
}  // namespace plugsched
