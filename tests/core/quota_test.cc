// Cgroups' quotas: billing, throttling, refills, and what a plugin sees of them.
#include "framework/core/quota_pool.h"
#include "tests/core/probe.h"
#include "tests/core/timeline_text.h"

namespace plugsched {
namespace {

CgroupSpec Limited(const std::string& path, Duration quota, Duration burst = {}) {
  return {.path = path, .max = Bandwidth{quota, 100ms}, .burst = burst};
}

DriverOptions At250Hz(std::vector<CgroupSpec> cgroups, int cpus = 1) {
  return {.machine = {.cpus = cpus}, .hz = 250, .cgroups = std::move(cgroups)};
}

RunResult FinishAt(Driver& driver, Time end) {
  driver.RunUntil(end);
  driver.Settle();
  return Ok(driver.core().Finish());
}

// ULE has a tick rate of its own, and cfs and eevdf hold their throttled tasks back themselves.
const std::vector<std::string> kPlugins{"round_robin", "ule", "cfs", "eevdf"};

TEST_CASE("a hog overruns its quota until the tick, and pays the debt in the next period") {
  for (const std::string& plugin : kPlugins) {
    CAPTURE(plugin);
    Driver driver(plugin, At250Hz({Limited("/a", 50ms)}));
    const TaskId hog = driver.Create("hog", {.cgroup = "/a"});
    CHECK(StretchesUntil(driver, hog, 300ms) == "0-52 100-148 200-252");
    const RunResult result = FinishAt(driver, 300ms);
    const CgroupResult& cgroup = result.cgroups.at(0);
    CHECK(cgroup.nr_periods == 3);
    CHECK(cgroup.nr_throttled == 3);
    CHECK(cgroup.throttled == 148ms);
    CHECK(cgroup.run == 152ms);
    CHECK(result.tasks[0].throttled == 148ms);
    CHECK(result.tasks[0].wait == 148ms);
  }
}

TEST_CASE("a burst lets a cgroup use quota that it has saved") {
  for (const std::string& plugin : kPlugins) {
    CAPTURE(plugin);
    Driver driver(plugin, At250Hz({Limited("/a", 50ms, 20ms)}));
    CHECK(StretchesUntil(driver, driver.Create("hog", {.cgroup = "/a"}), 100ms) == "0-72");
    const CgroupResult cgroup = FinishAt(driver, 300ms).cgroups.at(0);
    CHECK(cgroup.nr_bursts == 1);
    CHECK(cgroup.burst == 20ms);
  }
}

TEST_CASE("four CPUs drain one pool, and each is throttled by its own balance") {
  // ULE picks at its own ticks too, and is then billed at other times.
  for (const std::string plugin : {"round_robin", "cfs", "eevdf"}) {
    CAPTURE(plugin);
    Driver driver(plugin, At250Hz({Limited("/a", 50ms)}, 4));
    for (const Cpu cpu : {0, 1, 2, 3}) driver.Create("hog", {.cpus = {cpu}, .cgroup = "/a"});
    const RunResult result = FinishAt(driver, 100ms);
    for (const int hog : {0, 1, 2}) CHECK(result.tasks[hog].run == 16ms);
    CHECK(result.tasks[3].run == 12ms);
    CHECK(result.cgroups.at(0).throttled == 340ms);
  }
}

TEST_CASE("a refill pays each throttled CPU's debt, and 1 ns more") {
  QuotaPool pool(50ms, {});
  Duration drained{};
  pool.Draw(drained, 50ms);
  pool.Refill();
  for (Duration balance : {-1ms, -3ms, -3ms, -3ms}) pool.Draw(balance, 1ns);
  CHECK(pool.left() == 39'999'996ns);
}

TEST_CASE("a quota that runs out at the very moment of the refill throttles nothing") {
  Driver driver("round_robin", At250Hz({Limited("/a", 100ms)}));
  CHECK(StretchesUntil(driver, driver.Create("hog", {.cgroup = "/a"}), 300ms) == "0-300");
  CHECK(FinishAt(driver, 300ms).cgroups.at(0).nr_throttled == 0);
}

TEST_CASE("every quota on a task's path is billed, and the tightest one throttles") {
  for (const std::string& plugin : kPlugins) {
    CAPTURE(plugin);
    Driver driver(plugin, At250Hz({Limited("/a", 20ms), Limited("/a/b/c", 60ms)}));
    const TaskId hog = driver.Create("hog", {.cgroup = "/a/b/c"});
    CHECK(StretchesUntil(driver, hog, 200ms) == "0-20 100-120");
    const RunResult result = FinishAt(driver, 200ms);
    REQUIRE(result.cgroups.size() == 3);
    CHECK(result.cgroups[0].nr_throttled == 2);
    CHECK(result.cgroups[1].run == 40ms);
    CHECK(result.cgroups[2].nr_throttled == 0);
  }
}

TEST_CASE("time that a CPU returns reaches a throttled CPU 5 ms later") {
  for (const std::string& plugin : kPlugins) {
    CAPTURE(plugin);
    Driver driver(plugin, {.machine = {.cpus = 3}, .cgroups = {Limited("/a", 15ms)}});
    const TaskId hog = driver.Create("hog", {.cpus = {0}, .cgroup = "/a"});
    std::vector<TaskId> brief;
    for (const Cpu cpu : {1, 2})
      brief.push_back(driver.Create("brief", {.cpus = {cpu}, .cgroup = "/a"}));
    // Each CPU has drawn 5 ms, which empties the pool. Two of them then keep all but 0.1 ms.
    driver.RunFor(100us);
    std::vector<TaskId> urgent;
    for (const Cpu cpu : {1, 2})
      urgent.push_back(
          driver.Create("urgent", {.policy = Policy{PS_POLICY_FIFO, 1}, .cpus = {cpu}}));
    driver.RunUntil(10ms);
    CHECK(driver.CpuTime(hog) == 5ms);
    // Each returns 3.9 ms, which the hog overruns to the next tick.
    for (const TaskId task : brief) driver.Block(task);
    CHECK(StretchesUntil(driver, hog, 50ms) == "15-23");
  }
}

TEST_CASE("the period timer stops while a cgroup is asleep, and keeps its phase") {
  Driver driver("round_robin", At250Hz({Limited("/a", 20ms)}));
  const TaskId task = driver.Create("task", {.cgroup = "/a"});
  driver.RunFor(5ms);
  driver.Sleep(task, 965ms);
  driver.RunUntil(970ms);
  CHECK(StretchesUntil(driver, task, 1004ms) == "970-992 1000-1004");
  // The timer fired at 100 ms, stopped at 200 ms, and fired again at 1 s.
  CHECK(FinishAt(driver, 1004ms).cgroups.at(0).nr_periods == 3);
}

TEST_CASE("a plugin that knows no cgroups sees a throttled task leave, and join after the refill") {
  Probed test;
  test.core().SetCgroup(Limited("/a", 2ms));
  test.Create("first", {.cgroup = "/a"});
  test.Create("second", {.cgroup = "/a"});
  test.Log();
  test.RunUntil(2ms);
  // The second task is parked as soon as it is picked, and never reaches the CPU.
  CHECK(test.Log() == "first left, pick 0 vacated, second left, pick 0 vacated");
  CHECK(test.Switches().size() == 1);
  test.RunUntil(100ms);
  CHECK(test.Log() == "second joined, first joined, pick 0 soft");
}

TEST_CASE("a parked task is freed by a change of cgroup, of class or of affinity") {
  Probed test({.cpus = 2});
  test.core().SetCgroup(Limited("/a", 2ms));
  const TaskId task = test.Create("task", {.cpus = {0}, .cgroup = "/a"});
  test.RunUntil(10ms);
  REQUIRE(test.CpuOf(task) == kNoCpu);
  SUBCASE("cgroup") {
    test.core().MoveToCgroup(task, "/");
    CHECK(test.CpuOf(task) == 0);
    test.core().MoveToCgroup(task, "/a");
    CHECK(test.CpuOf(task) == kNoCpu);
  }
  SUBCASE("class") {
    test.core().SetPolicy(task, {PS_POLICY_FIFO, 1});
    CHECK(StretchesUntil(test, task, 100ms) == "10-100");
  }
  SUBCASE("affinity") {
    test.Pin(task, {1});
    CHECK(test.Log() == Has{"task cpus, task joined"});
    // The pool is empty for the other CPU too.
    CHECK(StretchesUntil(test, task, 110ms) == "100-102");
    CHECK(test.Switches().back().cpu == 1);
  }
}

TEST_CASE("a parked task can block and exit") {
  Probed test;
  test.core().SetCgroup(Limited("/a", 2ms));
  const TaskId sleeper = test.Create("sleeper", {.cgroup = "/a"});
  const TaskId victim = test.Create("victim", {.cgroup = "/a"});
  test.RunUntil(10ms);
  test.Sleep(sleeper, 100ms);
  test.Exit(victim);
  CHECK(StretchesUntil(test, sleeper, 150ms) == "110-112");
  const RunResult result = FinishAt(test, 150ms);
  CHECK(result.tasks[0].throttled == 8ms + 38ms);
  CHECK(result.tasks[1].throttled == 8ms);
}

TEST_CASE("a quota binds tasks of the idle policy, but not real-time tasks") {
  Driver driver("round_robin", At250Hz({Limited("/a", 20ms)}, 2));
  const TaskId background =
      driver.Create("background", {.policy = Policy{PS_POLICY_IDLE}, .cpus = {0}, .cgroup = "/a"});
  driver.Create("urgent", {.policy = Policy{PS_POLICY_FIFO, 1}, .cpus = {1}, .cgroup = "/a"});
  CHECK(StretchesUntil(driver, background, 200ms) == "0-20 100-120");
  CHECK(FinishAt(driver, 200ms).cgroups.at(0).run == 40ms + 200ms);
}

TEST_CASE("a new quota starts with a full pool, and lifting a quota frees its tasks") {
  for (const std::string& plugin : kPlugins) {
    CAPTURE(plugin);
    Driver driver(plugin, At250Hz({Limited("/a", 20ms)}));
    const TaskId hog = driver.Create("hog", {.cgroup = "/a"});
    driver.RunUntil(40ms);
    driver.core().SetCgroup(Limited("/a", 8ms));
    CHECK(StretchesUntil(driver, hog, 60ms) == "40-48");
    driver.core().SetCgroup({.path = "/a"});
    CHECK(StretchesUntil(driver, hog, 200ms) == "60-200");
  }
}

TEST_CASE("a throttle outlasts a change of plugin") {
  for (const std::string& first : kPlugins) {
    for (const std::string& second : kPlugins) {
      INFO(first, " to ", second);
      Driver driver(first, At250Hz({Limited("/a", 20ms)}));
      const TaskId hog = driver.Create("hog", {.cgroup = "/a"});
      driver.RunUntil(40ms);
      const auto no_attributes = [](TaskId) { return std::vector<AttributeValue>(); };
      REQUIRE(driver.core().HandOver(Ok(FindPlugin(second)), {}, no_attributes).ok());
      CHECK(StretchesUntil(driver, hog, 200ms) == "100-120");
      CHECK(FinishAt(driver, 200ms).tasks[0].throttled == 160ms);
    }
  }
}

}  // namespace
}  // namespace plugsched
