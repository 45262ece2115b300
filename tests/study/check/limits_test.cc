// What `check` makes of cgroups, quotas, deadline tasks and the real-time limit.
#include "framework/input/workload_reader.h"
#include "framework/report/workload_toml.h"
#include "framework/study/check/conformance.h"
#include "framework/study/check/limit_scenarios.h"
#include "framework/study/generate/edit.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

Contender NestedWith(const std::string& bug) {
  return {Ok(FindPlugin(BINARY_DIR "/tests/nested.so")), SettingsOf({"bug=" + bug})};
}

Violation ViolationOn(const std::string& text, const Contender& contender) {
  return Ok(CheckOnWorkloads(contender, {Ok(ParseWorkload(text, "test"))}, {}))
      .violation.value_or(Violation());
}

std::string WeaknessesOf(const std::string& bug) {
  std::vector<Trial> trials;
  for (const Scenario& scenario : LimitScenarios(/*knows_cgroups=*/true)) {
    for (const Workload& workload : scenario.workloads) {
      if (scenario.find_weakness) trials.push_back({workload, scenario.find_weakness});
    }
  }
  std::string text;
  for (const TrialResult& result : Ok(RunTrials(trials, NestedWith(bug), {.processes = 3}))) {
    REQUIRE((result.status.ok() && !result.violation));
    text += result.weakness;
  }
  return text;
}

TEST_CASE("each planted bug with cgroups is caught, and still shows in the saved workload") {
  struct Planted {
    const char* bug;
    const char* words;
  };
  for (const Planted& planted :
       std::vector<Planted>{{"loses_throttled", "is runnable but never runs"},
                            {"sleeps_through_refill", "is runnable but never runs"},
                            {"picks_throttled", "is throttled there"},
                            {"ignores_ancestors", "is throttled there"},
                            {"forgets_move", "is throttled there"}}) {
    INFO(std::string(planted.bug));
    const Violation violation =
        Ok(CheckConformance(NestedWith(planted.bug), {.isolation = {.processes = 3}}))
            .violation.value_or(Violation());
    CHECK(violation.message == Has{planted.words});
    const Workload shrunk = violation.shrunk.value_or(Workload());
    CHECK(TaskCount(shrunk) <= 3);
    CHECK(shrunk.cgroups.size() <= 2);
    CHECK(ViolationOn(WorkloadToml(shrunk), NestedWith(planted.bug)).message == violation.message);
  }
}

TEST_CASE("ignored weights, an unused quota and an unused real-time limit are weaknesses") {
  CHECK(WeaknessesOf("none") == "");
  CHECK(WeaknessesOf("ignores_weights") == Has{"weights are not honoured"});
  CHECK(WeaknessesOf("resumes_late") == Has{"under a quota of 40ms / 100ms"});
  CHECK(WeaknessesOf("hides_starvation") == Has{"beside a real-time hog"});
}

// Each task overruns by a tick of 100 ms, which takes it 100 s to pay back.
TEST_CASE("a task that is throttled for a very long time is not lost") {
  const std::string text = R"(
    duration = "60s"
    hz = 10
    machine.cpus = 2
    cgroup."/tiny".max = "1ms / 1s"
    task = [{ name = "limited", cgroup = "/tiny", cpus = [1], do = ["run forever"] },
            { name = "reserved", policy = "deadline 100us 4s 4s", cpus = [0], start = "1s", do = ["run 100ms", "sleep 1s", "run 1s"] }])";
  CHECK(ViolationOn(text, NestedWith("none")).message == "");
  CHECK(ViolationOn(text, {Ok(FindPlugin("round_robin"))}).message == "");
}

}  // namespace
}  // namespace plugsched
