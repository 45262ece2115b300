// Simulate and RunJob take the same defaults from the workload.
#include "framework/input/workload_reader.h"
#include "framework/study/runs.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

Workload TunedWorkload(const std::string& more = "") {
  return Ok(ParseWorkload(more + R"(
    seed = 7
    duration = "1s"
    tunables.round_robin.slice = 100
    tunables.ule.slice = 3
    task = [{ name = "hog", count = 2, do = ["run forever"] }])",
                          "test"));
}

int64_t SliceIn(const std::vector<Tunable>& tunables) {
  const auto slice = std::ranges::find(tunables, "slice", &Tunable::name);
  REQUIRE(slice != tunables.end());
  return slice->value;
}

TEST_CASE("Simulate uses the workload's tunables unless its options override them") {
  const Workload workload = TunedWorkload();
  const Plugin plugin = Ok(FindPlugin("round_robin"));
  CHECK(SliceIn(Ok(Simulate(workload, plugin)).tunables) == 100);
  CHECK(SliceIn(Ok(Simulate(workload, plugin, {.tunables = {{"slice", "20"}}})).tunables) == 20);
  CHECK(SliceIn(Ok(Simulate(workload, plugin, {.tunables_are_complete = true})).tunables) == 10);
}

TEST_CASE("a switch back to the first scheduler restores the workload's tunables") {
  const Workload workload = TunedWorkload(
      "switch = [{ at = '1ms', cpusched = 'ule' }, { at = '2ms', cpusched = 'round_robin' }]");
  const RunResult result = Ok(Simulate(workload, Ok(FindPlugin("round_robin"))));
  REQUIRE(result.handovers.size() == 2);
  CHECK(SliceIn(result.handovers[0].tunables) == 3);
  CHECK(SliceIn(result.handovers[1].tunables) == 100);
}

TEST_CASE("each entry point sets a workload's tunable once") {
  static int changes = 0;
  ps_plugin table = Ok(FindPlugin("round_robin")).table();
  table.tunable_changed = [](void* /*self*/, const int64_t* /*value*/) -> const char* {
    ++changes;
    return nullptr;
  };
  const Workload workload = TunedWorkload();
  const Contender contender{Ok(Plugin::FromTable(&table))};
  const Job job{&workload, &contender};

  Ok(Simulate(workload, contender.plugin));
  CHECK(std::exchange(changes, 0) == 1);
  Ok(RunJob(job));
  CHECK(std::exchange(changes, 0) == 1);
  Ok(Simulate(workload, contender.plugin, OptionsFor(job)));
  CHECK(std::exchange(changes, 0) == 1);
}

TEST_CASE("RunJob uses the workload's seed unless the job has its own") {
  const Workload workload = TunedWorkload();
  const Contender contender{Ok(FindPlugin("round_robin"))};
  CHECK(Ok(RunJob({&workload, &contender})).seed == 7);
  CHECK(Ok(RunJob({.workload = &workload, .contender = &contender})).seed == 7);
  CHECK(Ok(RunJob({&workload, &contender, 3})).seed == 3);

  Job assigned_later;
  assigned_later.workload = &workload;
  assigned_later.contender = &contender;
  CHECK(Ok(RunJob(assigned_later)).seed == 1);
}

}  // namespace
}  // namespace plugsched
