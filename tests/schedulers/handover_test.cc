// Changing scheduler in mid-run.
#include "absl/strings/str_cat.h"
#include "tests/schedulers/every_plugin.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

// At the switch, tasks are running, waiting, asleep, lending, real-time, idle-class and unreaped.
constexpr const char* kTasks = R"(
  machine = { cpus = 4, cpus_per_core = 2, switch_cost = "3us" }
  mutex.m.kernel = true
  task = [{ name = "hog", count = 5, do = ["run 150ms"] },
          { name = "pinned", cpus = [2], nice = 7, attributes.slice = "1ms", do = ["run 60ms"] },
          { name = "sleeper", count = 3, repeat = 20, do = ["run 1.3ms", "sleep 7.1ms"] },
          { name = "locker", count = 3, repeat = 4, do = ["lock m", "disk 20ms", "run 1ms", "unlock m"] },
          { name = "urgent", policy = "rr 3", do = ["sleep 90ms", "run 20ms"] },
          { name = "patient", policy = "idle", do = ["run 30ms"] },
          { name = "parent", policy = "fifo 1", do = ["fork child", "sleep 200ms", "join"] },
          { name = "child", count = 0, do = ["run 1ms"] }]
)";

TEST_CASE("a switch between any two schedulers loses no task and no time") {
  for (const Plugin& from : BuiltInPlugins()) {
    for (const Plugin& to : PluginsUnderTest()) {
      INFO(from.name(), " to ", to.name());
      const RunResult result =
          Run(from.name(),
              absl::StrCat(kTasks, "switch = [{ at = '100.3ms', cpusched = '", to.name(), "' }]"));
      REQUIRE(result.handovers.size() == 1);
      CHECK(result.scheduler == from.name());
      CHECK(result.handovers[0].scheduler == to.name());
      // All the work, which comes to 951 ms.
      CHECK(result.cpus * result.elapsed - result.idle - result.overhead == 951ms);
      CHECK(result.elapsed < 2s);
    }
  }
}

TEST_CASE("each scheduler and each tunable holds from its own switch on") {
  const std::string hogs = R"(
    duration = "20s"
    task = [{ name = "a", do = ["run forever"] }, { name = "b", nice = 10, do = ["run forever"] }]
  )";
  // Half of the first 10 s, then 1024 / (1024 + 110) of the rest.
  CHECK(CpuPercent(Run("round_robin", hogs + "switch = [{ at = '10s', cpusched = 'cfs' }]"), "a") ==
        Near((50 + 90.3) / 2, 0.2));
  const RunResult tuned = Run("round_robin", hogs + R"(
    switch = [{ at = "10s", tunables.round_robin.slice = 100 }, { at = "15s", tunables.ule.slice = 1 }])");
  CHECK(tuned.handovers.size() == 1);
  CHECK(static_cast<double>(tuned.switches) == Near(1000 + 100, 1));
}

TEST_CASE("a task's attributes wait for a scheduler that knows them") {
  const RunResult result = Run("round_robin", R"(
    duration = "10s"
    switch = [{ at = "1ms", cpusched = "eevdf" }]
    task = [{ name = "t", count = 2, do = ["set slice 100ms", "run forever"] }])");
  CHECK(static_cast<double>(result.switches) == Near(100, 5));
}

TEST_CASE("a switch that cannot be made is refused before the run") {
  const std::string task = "task = [{ name = 't', do = ['run 1ms'] }]\n";
  CHECK(ErrorOf(TryRun("ule", task + "switch = [{ at = '1h', cpusched = 'cfz' }]")) ==
        Has{"test:2: unknown scheduler"});
  CHECK(ErrorOf(TryRun("ule", task + "switch = [{ at = '1h', tunables.ule.slice = 0 }]")) ==
        Has{"out of range"});
  CHECK(ErrorOf(TryRun("ule", task + "switch = [{ cpusched = 'cfs' }]")) == Has{"needs a time"});
}

}  // namespace
}  // namespace plugsched
