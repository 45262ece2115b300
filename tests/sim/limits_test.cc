// What a simulation refuses, or warns of, in a workload's cgroups and deadline tasks.
#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

absl::StatusOr<RunResult> RunUnder(const std::string& plugin, const std::string& text) {
  return Simulate(Ok(ParseWorkload("duration = '50ms'\n" + text, "w.toml")),
                  Ok(FindPlugin(plugin)));
}

std::string RefusalOf(const std::string& text) {
  const absl::Status status = RunUnder("cfs", text).status();
  CHECK(absl::IsInvalidArgument(status));
  return std::string(status.message());
}

TEST_CASE("deadline tasks that do not fit are an error with a limit, and a warning without") {
  const std::string tasks = R"([[task]]
    name = "audio"
    count = 2
    policy = "deadline 6ms 10ms 10ms"
    do = ["run forever"])";
  CHECK(RefusalOf("realtime_limit = '950ms / 1s'\n" + tasks) ==
        Has{R"(w.toml:6: at 0s the deadline task "audio.1" does not fit)"});
  CHECK(Ok(RunUnder("cfs", tasks)).warnings.at(0) == Has{"reserve more than the machine's 1 CPU"});
}

TEST_CASE("a step that Linux would refuse stops the run at that step's line") {
  CHECK(RefusalOf(R"(realtime_limit = "950ms / 1s"
    task = [{ name = "a", do = ["run 5ms",
                                "policy deadline 10ms 10ms 10ms"] }])") == Has{"w.toml:4: at 5ms"});
  CHECK(RefusalOf(R"(machine.cpus = 2
    cgroup."/a".cpus = "0"
    task = [{ name = "a", cgroup = "/a", do = ["run 5ms",
                                               "cpus 1"] }])") ==
        Has{"w.toml:5: task \"a\" asks for CPUs"});
}

TEST_CASE("a what-if's affinity must overlap the cgroup's CPUs too") {
  Workload workload = Ok(ParseWorkload(R"(duration = "50ms"
    machine.cpus = 2
    cgroup."/a".cpus = "0"
    task = [{ name = "a", cgroup = "/a", do = ["run forever"] }])",
                                       "w.toml"));
  workload.what_ifs.push_back({"a: cpus 1", "a", {.cpus = std::vector{1}}});
  CHECK(std::string(Simulate(workload, Ok(FindPlugin("cfs"))).status().message()) ==
        Has{R"(cgroup "/a" (with the what-if "a: cpus 1"))"});
}

TEST_CASE("an admitted task is not tested again when it changes its nice") {
  CHECK(RunUnder("cfs", R"(realtime_limit = "950ms / 1s"
    switch = [{ at = "10ms", cpusched = "eevdf" }]
    task = [{ name = "a", policy = "deadline 93ms 100ms 100ms", do = ["run 20ms", "nice 3"] }])")
            .ok());
}

TEST_CASE("a plugin that knows no cgroups warns once, and only if weights could matter") {
  const std::string hogs = R"(task = [{ name = "a", cgroup = "/a", do = ["run forever"] },
                                      { name = "b", cgroup = "/b", do = ["run forever"] }]
                              switch = [{ at = "10ms", cpusched = "4bsd" }])";
  const std::vector<std::string> warnings = Ok(RunUnder("ule", hogs)).warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0] == Has{"ule knows no cgroups, so their weights were ignored"});
  CHECK(Ok(RunUnder("ule", R"(cgroup."/a".max = "5ms / 10ms"
                              task = [{ name = "a", cgroup = "/a", do = ["run forever"] }])"))
            .warnings.empty());
}

}  // namespace
}  // namespace plugsched
