// What `check` makes of cgroups, quotas, deadline tasks and the real-time limit.
#include "framework/input/workload_reader.h"
#include "framework/report/workload_toml.h"
#include "framework/study/check/conformance.h"
#include "framework/study/generate/edit.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

Contender NestedWith(const std::string& bug) {
  return {Ok(FindPlugin(BINARY_DIR "/tests/nested.so")), SettingsOf({"bug=" + bug})};
}

Conformance CheckNested(const std::string& bug, int random_workloads = 0) {
  return Ok(CheckConformance(NestedWith(bug),
                             {.random_workloads = random_workloads, .isolation = {.processes = 3}}));
}

Violation ViolationOn(const std::string& text, const Contender& contender) {
  return Ok(CheckOnWorkloads(contender, {Ok(ParseWorkload(text, "test"))}, {}))
      .violation.value_or(Violation());
}

std::string LimitWeaknessesOf(const Conformance& conformance) {
  REQUIRE(conformance.violation.value_or(Violation()).message == "");
  std::string text;
  for (const ScenarioResult& scenario : conformance.scenarios) {
    if (scenario.name == "nice") continue;  // the test plugin ignores nice
    for (const std::string& weakness : scenario.weaknesses) text += weakness + "\n";
  }
  return text;
}

TEST_CASE("a correct plugin that holds back its throttled tasks itself passes") {
  CHECK(LimitWeaknessesOf(CheckNested("none", 12)) == "");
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
    const Violation violation = CheckNested(planted.bug).violation.value_or(Violation());
    CHECK(violation.message == Has{planted.words});
    const Workload shrunk = violation.shrunk.value_or(Workload());
    CHECK(TaskCount(shrunk) <= 3);
    CHECK(shrunk.cgroups.size() == 1);
    CHECK(ViolationOn(WorkloadToml(shrunk), NestedWith(planted.bug)).message == violation.message);
  }
}

TEST_CASE("ignored weights, an unused quota and an unused real-time limit are weaknesses") {
  CHECK(LimitWeaknessesOf(CheckNested("ignores_weights")) == Has{"weights are not honoured"});
  CHECK(LimitWeaknessesOf(CheckNested("resumes_late")) == Has{"under a quota of 40ms / 100ms"});
  CHECK(LimitWeaknessesOf(CheckNested("hides_starvation")) == Has{"beside a real-time hog"});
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
