// What quotas, reservations and the real-time limit give and take under every plugin.
#include "absl/strings/str_cat.h"
#include "tests/schedulers/every_plugin.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

TEST_CASE("hogs under a quota on an otherwise idle machine get the quota, and no more") {
  for (uint64_t seed = 0; seed < SeedsToTry(6); ++seed) {
    const std::string text = absl::StrCat(
        R"(
      duration = "2s"
      cgroup."/limited".max = "30ms / 100ms"
      task = [{ name = "hog", cgroup = "/limited/inner", do = ["run forever"], count = )",
        1 + seed % 3, ", policy = '", seed % 5 == 4 ? "idle" : "normal", "' }]\n", MachineOf(seed));
    for (const Plugin& plugin : PluginsUnderTest()) {
      INFO(plugin.name(), " on:\n", text);
      const RunResult result = Run(plugin.name(), text, {}, seed);
      const CgroupResult& limited = result.cgroups.front();
      // There are 20 periods. A CPU may end with a debt of a tick, or with an unused 5 ms.
      CHECK(limited.run <= 20 * 30ms + result.cpus * 1ms);
      CHECK(limited.run >= 20 * 30ms - (result.cpus - 1) * 5ms);
      CHECK(limited.nr_throttled >= 19);
    }
  }
}

TEST_CASE("equal hogs take turns at a quota that is shorter than a slice") {
  for (const Plugin& plugin : PluginsUnderTest()) {
    INFO(plugin.name());
    const RunResult result = Run(plugin.name(), R"(
      duration = "10s"
      cgroup."/a".max = "50ms / 100ms"
      task = [{ name = "hog", count = 2, cgroup = "/a", do = ["run forever"] }])");
    CHECK(CpuPercent(result, "hog.0") == Near(25, 5));
    CHECK(result.warnings.empty());
  }
}

TEST_CASE("a throttle keeps a task's slice and its set, and the run warns that nice may not hold") {
  const RunResult result = Run("ingosched", R"(
    duration = "30s"
    cgroup."/a".max = "30ms / 100ms"
    task = [{ name = "strong", cgroup = "/a", do = ["run forever"] },
            { name = "weak", cgroup = "/a", nice = 10, do = ["run forever"] }])");
  // Their slices are 100 ms and 50 ms.
  CHECK(CpuPercent(result, "weak") == Near(10, 0.5));
  CHECK(result.warnings.at(0) == Has{"do not trust how nice divides"});
}

TEST_CASE("a deadline hog gets its reservation and no more, whatever its rivals and its cgroup") {
  for (uint64_t seed = 0; seed < SeedsToTry(3); ++seed) {
    const std::string text =
        absl::StrCat("machine.cpus = ", 1 + seed % 4, "\nhz = ", seed % 3 == 1 ? 250 : 1000, R"(
      duration = "1s"
      cgroup."/small".max = "1ms / 100ms"
      task = [{ name = "reserved", policy = "deadline 2.5ms 10ms 10ms", cgroup = "/small", do = ["run forever"] },
              { name = "urgent", policy = "fifo 99", repeat = "forever", do = ["run 0..9ms", "sleep 1ms..5ms"] },
              { name = "hog", count = 4, nice = -20, do = ["run forever"] }])");
    for (const Plugin& plugin : PluginsUnderTest()) {
      INFO(plugin.name(), " on:\n", text);
      const RunResult result = Run(plugin.name(), text, {}, seed);
      const TaskResult& reserved = TaskNamed(result, "reserved");
      // There are 100 periods. A debt of up to a tick is paid from later periods, which may lie
      // beyond the run, and the last budget can be overrun by a tick as well.
      CHECK(reserved.run >= 100 * 2500us);
      CHECK(reserved.run <= 100 * 2500us + 2 * Duration(1s) / result.hz);
      CHECK(reserved.throttled == reserved.wait);
    }
  }
}

// Each reservation is for half of the CPU, and would not be free until 20 ms after it began.
TEST_CASE("a task that returns to the deadline policy is not refused for its own old reservation") {
  const RunResult result = Run("round_robin", R"(
    realtime_limit = "950ms / 1s"
    task = [{ name = "convert", repeat = 3, do = [
        "policy deadline 50ms 100ms 100ms", "run 10ms", "policy normal", "run 1ms"] }])");
  CHECK(EndOf(result, "convert") == 33ms);
}

TEST_CASE("under a real-time limit, a real-time hog leaves the rest of each period to others") {
  for (const Plugin& plugin : PluginsUnderTest()) {
    INFO(plugin.name());
    const RunResult result = Run(plugin.name(), R"(
      duration = "2s"
      realtime_limit = "80ms / 100ms"
      task = [{ name = "urgent", policy = "fifo 1", do = ["run forever"] },
              { name = "ordinary", do = ["run forever"] }])");
    CHECK(CpuPercent(result, "ordinary") == Near(20, 0.5));
    CHECK(result.idle == 0s);
  }
}

// The hog draws 5 ms on CPU 0, and "rover" the other 5 ms on CPU 1. At 1 ms "rover" is sent to
// CPU 0, where a real-time task keeps it waiting. Only CPU 1 is throttled, when "late" runs there.
TEST_CASE("a throttle on the CPU that a task has left does not count as its throttled time") {
  for (const Plugin& plugin : PluginsUnderTest()) {
    INFO(plugin.name());
    const RunResult result = Run(plugin.name(), R"(
      machine.cpus = 2
      duration = "50ms"
      cgroup."/limited".max = "10ms / 100ms"
      task = [{ name = "hog", cgroup = "/limited", cpus = [0], do = ["run forever"] },
              { name = "rover", cgroup = "/limited", cpus = [1], do = ["run 1ms", "cpus 0", "run 1s"] },
              { name = "late", cgroup = "/limited", cpus = [1], start = "2ms", do = ["run 1s"] },
              { name = "urgent", policy = "fifo 1", cpus = [0], start = "500us", do = ["run 1s"] }])");
    CHECK(TaskNamed(result, "late").throttled > 40ms);
    CHECK(TaskNamed(result, "rover").throttled == 0s);
  }
}

TEST_CASE("a throttled task runs as soon as it is moved out of its cgroup") {
  for (const Plugin& plugin : PluginsUnderTest()) {
    INFO(plugin.name());
    const RunResult result = Run(plugin.name(), R"(
      machine.cpus = 2
      duration = "1s"
      cgroup."/limited".max = "10ms / 100ms"
      task = [{ name = "hog", cgroup = "/limited", cpus = [0], do = ["run 15ms"] },
              { name = "boss", cpus = [1], do = ["sleep 20ms", "cgroup / for hog"] }])");
    CHECK(EndOf(result, "hog") == 25ms);
  }
}

// The quota is used up by 10 ms and the budget by 2 ms, so both tasks are throttled at the switch.
TEST_CASE("a switch between any two schedulers neither frees nor loses a throttled task") {
  for (const Plugin& from : BuiltInPlugins()) {
    for (const Plugin& to : PluginsUnderTest()) {
      INFO(from.name(), " to ", to.name());
      const RunResult result = Run(from.name(), absl::StrCat(R"(
        cgroup."/limited".max = "8ms / 40ms"
        task = [{ name = "limited", cgroup = "/limited", do = ["run 12ms"] },
                { name = "reserved", policy = "deadline 2ms 30ms 30ms", do = ["run 3ms"] }]
        switch = [{ at = "20.3ms", cpusched = ")",
                                                             to.name(), "\" }]"));
      CHECK(EndOf(result, "reserved") == 31ms);
      CHECK(EndOf(result, "limited") == 44ms);
      CHECK(TaskNamed(result, "limited").throttled == 30ms);
    }
  }
}

}  // namespace
}  // namespace plugsched
