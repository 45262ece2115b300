#include "framework/study/check/conformance.h"

#include "framework/input/workload_reader.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

Conformance CheckOf(const std::string& selector, const std::vector<std::string>& tunables = {}) {
  return Ok(CheckConformance(
      {Ok(FindPlugin(selector)), SettingsOf(tunables)},
      {.parse = [](const std::string& toml) { return ParseWorkload(toml, "test"); },
       .random_workloads = 24,
       .isolation = {.processes = 3, .timeout = 3s}}));
}

std::string BreachOf(const Conformance& conformance) {
  return conformance.breach ? conformance.breach->rule + "\n" + conformance.breach->workload : "";
}

TEST_CASE(
    "every built-in plugin passes, and so do the tutorial's and the bug-free host of the planted "
    "bugs") {
  for (const Plugin& plugin : BuiltInPlugins()) CHECK(BreachOf(CheckOf(plugin.name())) == "");
  CHECK(BreachOf(CheckOf(BINARY_DIR "/tests/mine.so")) == "");
  CHECK(BreachOf(CheckOf(BINARY_DIR "/tests/buggy.so")) == "");
}

TEST_CASE("a weakness is told from a broken rule") {
  std::vector<std::string> weak;
  for (const ScenarioResult& scenario : CheckOf("round_robin", {"slice=100"}).scenarios) {
    CHECK_FALSE(scenario.broken);
    if (!scenario.weaknesses.empty()) weak.push_back(scenario.name);
  }
  CHECK(weak == std::vector<std::string>{"nice", "wake latency"});
}

TEST_CASE("a crash in the dump is a crash like any other") {
  const Breach breach =
      CheckOf(BINARY_DIR "/tests/buggy.so", {"bug=crashes_in_dump"}).breach.value_or(Breach());
  CHECK(breach.rule == Has{"in its hook dump, the plugin crashed"});
  CHECK(breach.dump ==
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
    const Breach breach = CheckOf(BINARY_DIR "/tests/buggy.so", {std::string("bug=") + planted.bug})
                              .breach.value_or(Breach());
    CHECK(breach.kind == planted.kind);
    CHECK(breach.rule == Has{planted.words});
    CHECK(breach.tasks <= 4);
    CHECK_FALSE(breach.last_events.empty());
    CHECK(breach.dump == Has{"queued"});
  }
}

}  // namespace
}  // namespace plugsched
