#include "framework/study/check/conformance.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "framework/report/workload_toml.h"
#include "framework/study/generate/edit.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

Conformance CheckOf(const std::string& selector, const std::vector<std::string>& tunables = {}) {
  return Ok(
      CheckConformance({Ok(FindPlugin(selector)), SettingsOf(tunables)},
                       {.random_workloads = 24, .isolation = {.processes = 3, .timeout = 3s}}));
}

std::string ViolationOf(const Conformance& conformance) {
  if (!conformance.violation) return "";
  return conformance.violation->message + "\n" +
         WorkloadToml(conformance.violation->shrunk.value_or(Workload()));
}

TEST_CASE(
    "every built-in plugin passes, and so do the tutorial's and the bug-free hosts of the planted "
    "bugs") {
  for (const Plugin& plugin : BuiltInPlugins()) CHECK(ViolationOf(CheckOf(plugin.name())) == "");
  CHECK(ViolationOf(CheckOf(BINARY_DIR "/tests/mine.so")) == "");
  CHECK(ViolationOf(CheckOf(BINARY_DIR "/tests/buggy.so")) == "");
  CHECK(ViolationOf(CheckOf(BINARY_DIR "/tests/nested.so")) == "");
}

TEST_CASE("a weakness is told from a broken rule") {
  std::vector<std::string> weak;
  for (const ScenarioResult& scenario : CheckOf("round_robin", {"slice=100"}).scenarios) {
    CHECK_FALSE(scenario.broken);
    if (!scenario.weaknesses.empty()) weak.push_back(scenario.name);
  }
  CHECK(weak == std::vector<std::string>{"nice", "wake latency"});
}

// Gives what one scenario says of the test plugin with this bug, which must break no rule.
std::string WeaknessesOf(const std::string& bug, const std::string& name) {
  const Conformance conformance = Ok(
      CheckConformance({Ok(FindPlugin(BINARY_DIR "/tests/buggy.so")), SettingsOf({"bug=" + bug})},
                       {.random_workloads = 0, .isolation = {.processes = 3}}));
  REQUIRE(ViolationOf(conformance) == "");
  return absl::StrJoin(
      std::ranges::find(conformance.scenarios, name, &ScenarioResult::name)->weaknesses, "\n");
}

TEST_CASE("a CPU that stays idle after a wake-up or a preemption is a weakness") {
  CHECK(WeaknessesOf("none", "idle CPUs") == "");
  CHECK(WeaknessesOf("waits_for_its_cpu", "idle CPUs") == Has{"CPU 1 was idle while woken waited"});
  CHECK(WeaknessesOf("strands_preempted", "idle CPUs") == Has{"was idle while preempted waited"});
}

TEST_CASE("an inverted nice is told from an ignored one, whether it is mild or strong") {
  const std::string ignored = WeaknessesOf("none", "nice");
  CHECK(ignored == Has{"nice has little effect"});
  CHECK_FALSE(ignored == Has{"inverted"});
  for (const std::string bug : {"favours_nice", "nicest_first"}) {
    const std::string inverted = WeaknessesOf(bug, "nice");
    CHECK_MESSAGE(inverted == Has{"nice is inverted"}, bug);
    CHECK_FALSE(inverted == Has{"little effect"});
  }
}

TEST_CASE("a crash in the dump is a crash like any other") {
  const Violation violation = CheckOf(BINARY_DIR "/tests/buggy.so", {"bug=crashes_in_dump"})
                                  .violation.value_or(Violation());
  CHECK(violation.message == Has{"in its hook dump, the plugin crashed"});
  CHECK(violation.dump ==
        Has{"none: the run failed on the way to it; buggy: in its hook dump, the plugin crashed"});
}

TEST_CASE("each planted bug is caught, named and shrunk to four tasks or fewer") {
  struct Planted {
    const char* bug;
    const char* kind;
    const char* words;
  };
  for (const Planted& planted :
       std::vector<Planted>{{"loses_preempted", "lost_task", "is runnable but never runs"},
                            {"wakes_no_cpu", "lost_task", "is runnable but never runs"},
                            {"forgets_displaced", "lost_task", "is runnable but never runs"},
                            {"ignores_affinity", "rule", "is barred from that CPU"},
                            {"keeps_exited", "rule", "is gone"},
                            {"keeps_blocked", "rule", "is blocked"},
                            {"throws_on_yield", "rule", "pick failed: no yielding"},
                            {"reschedules_forever", "rule", "reschedules without end"},
                            {"names_no_cpu", "rule", "which does not exist"},
                            {"crashes_on_renice", "crash", "in its hook task_changed"},
                            {"spins_on_exec", "hang", "in its hook task_exec"},
                            {"reads_global", "nondeterminism", "differ"},
                            {"shares_state", "shared_state", "second instance"},
                            {"dump_counts", "observer_effect", "dump"},
                            {"minds_listeners", "observer_effect", "reasons"}}) {
    INFO(std::string(planted.bug));
    const Violation violation =
        CheckOf(BINARY_DIR "/tests/buggy.so", {std::string("bug=") + planted.bug})
            .violation.value_or(Violation());
    CHECK(violation.kind == planted.kind);
    CHECK(violation.message == Has{planted.words});
    REQUIRE(violation.shrunk.has_value());
    CHECK(TaskCount(violation.shrunk.value_or(Workload())) <= 4);
    CHECK_FALSE(violation.last_events.empty());
    CHECK(violation.dump == Has{"queued"});
  }
}

}  // namespace
}  // namespace plugsched
