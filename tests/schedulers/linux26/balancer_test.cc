// Placement and balancing, as they play out under the plugins that share them.
#include <array>

#include "tests/schedulers/linux26/family.h"

namespace plugsched {
namespace {

TEST_CASE("three hogs on two CPUs get 100, 50 and 50%") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    const RunResult result = Run(plugin, R"(
      duration = "60s"
      machine.cpus = 2
      task = [{ name = "hog", count = 3, do = ["run forever"] }])");
    std::array percents{CpuPercent(result, "hog.0"), CpuPercent(result, "hog.1"),
                        CpuPercent(result, "hog.2")};
    std::ranges::sort(percents);
    CHECK(percents[0] == Near(50, 0.5));
    CHECK(percents[1] == Near(50, 0.5));
    CHECK(percents[2] == Near(100, 0.1));
  }
}

TEST_CASE("weighted balancing sees an imbalance between one task and two, and keeps moving one") {
  const RunResult result = Run("ingosched", R"(
    duration = "60s"
    machine.cpus = 2
    task = [{ name = "hog", count = 3, do = ["run forever"] }])",
                               {"weighted_balance=1"});
  CHECK(result.migrations > 100);
}

TEST_CASE("hogs spread to every CPU of a machine with partial cores and nodes, at any tick rate") {
  for (const char* plugin : kFamily) {
    for (const int hz : {10, 250, 10'000}) {
      INFO(plugin, " at ", hz, " Hz");
      Driver driver(plugin,
                    {.machine = {.cpus = 7, .cpus_per_core = 2, .cpus_per_node = 4}, .hz = hz});
      for (int hog = 0; hog < 28; ++hog) CreateOn(driver, "hog", 0);
      driver.RunFor(hz == 10 ? 5s : 1s);
      for (Cpu cpu = 0; cpu < 7; ++cpu) CHECK(driver.Running(cpu) == "hog");
    }
  }
}

TEST_CASE("a child starts on its parent's CPU and leaves it at exec") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    Driver driver(plugin, kTwoCpus);
    const TaskId shell = driver.Create("shell");
    driver.RunFor(20500us);
    const TaskId child = driver.Fork(shell, "child");
    CHECK(driver.Running(1) == "idle");
    driver.core().Exec(child);
    CHECK(driver.Running(0) == "shell");
    CHECK(driver.Running(1) == "child");
  }
}

TEST_CASE("on a NUMA machine a child starts on the idler node") {
  Driver driver("ingosched", {.machine = {.cpus = 4, .cpus_per_node = 2}});
  const TaskId shell = CreateOn(driver, "shell", 0);
  driver.RunFor(5500us);
  CHECK(driver.CpuOf(driver.Fork(shell, "child")) == 2);
}

TEST_CASE("a task wakes behind a hog while a CPU idles, which pulls it within 4 ms") {
  Driver driver("spa_no_frills", kTwoCpus);
  const TaskId sleeper = driver.Create("sleeper");
  driver.RunFor(500us);
  driver.Block(sleeper);
  driver.Create("hog");
  driver.RunFor(10s);
  driver.Wake(sleeper);
  CHECK(driver.Running(1) == "idle");
  driver.RunFor(4ms);
  CHECK(driver.Running(1) == "sleeper");
  CHECK(Explained(driver, "sleeper: pulled from CPU 0 to CPU 1"));
}

TEST_CASE("a CPU that has been idle for long still balances on every fourth tick") {
  // CPU 0 looks at ticks 1 and 3, as its interval grows, and then at 7, 11, ... 1003.
  Driver driver("ingosched", kTwoCpus);
  CreateOn(driver, "first", 1);
  driver.RunUntil(1000500us);
  CreateOn(driver, "second", 1);
  RunThrough(driver, 1002ms);
  CHECK(driver.Running(0) == "idle");
  RunThrough(driver, 1003ms);
  CHECK(driver.Running(0) == "second");
}

TEST_CASE("a burst on a long idle CPU does not shift its balancing, even if no tick sees it") {
  for (const Duration length : {Duration(500us), Duration(1500us)}) {
    Driver driver("ingosched", kTwoCpus);
    CreateOn(driver, "first", 1);
    driver.RunUntil(500200us);
    const TaskId burst = CreateOn(driver, "burst", 0);
    driver.RunFor(length);
    driver.Block(burst);
    driver.RunUntil(1000500us);
    CreateOn(driver, "second", 1);
    RunThrough(driver, 1002ms);
    CHECK(driver.Running(0) == "idle");
    RunThrough(driver, 1003ms);
    CHECK(driver.Running(0) == "second");
  }
}

TEST_CASE("both threads of a long idle core balance at the tick that finds work for the first") {
  // At 250 Hz an idle CPU looks at every tick, and weighting shows the newcomers at once.
  Driver driver("ingosched",
                {.machine = kTwoSmtCores.machine, .tunables = {"weighted_balance=1"}, .hz = 250});
  CreateOn(driver, "first", 2);
  driver.RunUntil(1002ms);
  for (int hog = 0; hog < 4; ++hog) CreateOn(driver, "hog", 2);
  RunThrough(driver, 1004ms);
  CHECK(Explained(driver, "pulled from CPU 2 to CPU 0"));
  CHECK(Explained(driver, "pulled from CPU 0 to CPU 1"));
}

TEST_CASE("a busy CPU in a balanced domain looks every 256 ms") {
  // CPU 0 looks at ticks 64 and 192, and then at 448, 704, ...
  Driver driver("ingosched", kTwoCpus);
  CreateOn(driver, "left", 0);
  CreateOn(driver, "right", 1);
  driver.RunUntil(450ms);
  CreateOn(driver, "extra", 1);
  CreateOn(driver, "extra", 1);
  RunThrough(driver, 703ms);
  CHECK_FALSE(Explained(driver, "pulled"));
  RunThrough(driver, 704ms);
  CHECK(Explained(driver, "pulled from CPU 1 to CPU 0"));
}

TEST_CASE("a CPU that runs out of work pulls at once, from the expired set first") {
  Driver driver("ingosched", kTwoCpus);
  const TaskId leaver = CreateOn(driver, "leaver", 0);
  CreateOn(driver, "expired", 1, {.nice = 0});
  CreateOn(driver, "running", 1, {.nice = 1});
  CreateOn(driver, "active", 1, {.nice = 2});
  driver.RunFor(60500us);
  driver.Exit(leaver);
  CHECK(driver.Running(0) == "expired");
  CHECK(driver.Running(1) == "running");
}

TEST_CASE("a newly idle CPU still averages one task, so it takes none from a CPU with two") {
  Driver driver("ingosched", kTwoCpus);
  const TaskId leaver = CreateOn(driver, "leaver", 0);
  CreateOn(driver, "running", 1);
  CreateOn(driver, "waiting", 1);
  driver.RunFor(20500us);
  driver.Exit(leaver);
  CHECK(driver.Running(0) == "idle");
  driver.RunFor(1ms);
  CHECK(driver.Running(0) == "waiting");
}

TEST_CASE("a task that ran in the last 2.5 ms is left with its cache") {
  Driver driver("ingosched", kTwoCpus);
  const TaskId leaver = CreateOn(driver, "leaver", 0);
  CreateOn(driver, "warm", 1);
  driver.Create("pinned", {.cpus = {1}});
  driver.Create("pinned", {.cpus = {1}});
  driver.RunFor(50500us);
  driver.Exit(leaver);
  CHECK(driver.Running(0) == "idle");
  CHECK(Explained(driver, "warm: not pulled to CPU 0: its cache on CPU 1 is still warm"));
  driver.RunFor(3ms);
  CHECK(driver.Running(0) == "warm");
}

TEST_CASE("while affinity bars every task, an idle CPU backs off to 512 ms") {
  // CPU 0 looks at ticks 1, 3, 7, ... 511, 1023 and 1535.
  Driver driver("ingosched", kTwoCpus);
  const TaskId first = driver.Create("hog", {.cpus = {1}});
  const TaskId second = driver.Create("hog", {.cpus = {1}});
  driver.RunUntil(1100ms);
  driver.Pin(first, {0, 1});
  driver.Pin(second, {0, 1});
  RunThrough(driver, 1534ms);
  CHECK(driver.Running(0) == "idle");
  RunThrough(driver, 1535ms);
  CHECK(driver.Running(0) == "hog");
}

TEST_CASE("a running task is pushed from a shared core to an empty one") {
  Driver driver("ingosched", kTwoSmtCores);
  CreateOn(driver, "a", 0);
  CreateOn(driver, "b", 1);
  RunThrough(driver, 3ms);
  CHECK(driver.Running(2) == "idle");
  RunThrough(driver, 4ms);  // the fourth failure
  CHECK(driver.Running(2) == "a");
  CHECK(Explained(driver, "a: pushed from CPU 0 to CPU 2"));
  driver.RunFor(1s);
  CHECK(driver.Switches().size() == 3);
}

TEST_CASE("a CPU that a push leaves empty can pull the same task back") {
  // Weighted, one task at nice 0 is twice the load of two at nice 15. CPU 1 cannot pull a lone
  // task, so it asks for a push after its third failure.
  Driver driver("ingosched", {.machine = kOneSmtCore, .tunables = {"weighted_balance=1"}});
  CreateOn(driver, "heavy", 0);
  CreateOn(driver, "light", 1, {.nice = 15});
  CreateOn(driver, "light", 1, {.nice = 15});
  RunThrough(driver, 3ms);
  CHECK(Explained(driver, "heavy: pushed from CPU 0 to CPU 1"));
  CHECK(Explained(driver, "heavy: pulled from CPU 1 to CPU 0"));
  CHECK(driver.Running(0) == "heavy");
}

TEST_CASE("a task barred from its CPU goes to the lowest one left, running, waiting or asleep") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    Driver driver(plugin, {.machine = {.cpus = 5}});
    const TaskId running = driver.Create("running");
    const TaskId waiting = driver.Create("waiting");
    const TaskId asleep = driver.Create("asleep");
    driver.RunFor(500us);
    driver.Block(asleep);
    driver.Pin(running, {1, 4});
    driver.Pin(waiting, {2, 4});
    driver.Pin(asleep, {3, 4});
    driver.Wake(asleep);
    CHECK(driver.CpuOf(running) == 1);
    CHECK(driver.CpuOf(waiting) == 2);
    CHECK(driver.CpuOf(asleep) == 3);
  }
}

TEST_CASE("a real-time task counts as load, so the task that it displaces is pulled away") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    Driver driver(plugin, kTwoCpus);
    driver.Create("hog");
    driver.RunFor(100500us);
    driver.Create("realtime", {.policy = Policy{PS_POLICY_FIFO, 1}, .cpus = {0}});
    driver.RunFor(8ms);
    CHECK(driver.Running(1) == "hog");
  }
}

TEST_CASE("a real-time task counts from the instant that it takes a CPU") {
  Driver driver("ingosched", {.machine = {.cpus = 2, .cpus_per_node = 1}});
  const TaskId shell = CreateOn(driver, "shell", 0);
  driver.RunFor(100500us);
  driver.Create("realtime", {.policy = Policy{PS_POLICY_FIFO, 1}});
  REQUIRE(driver.Running(1) == "realtime");
  CHECK(driver.CpuOf(driver.Fork(shell, "child")) == 0);
}

TEST_CASE("nice 20 is nice 19") {
  for (const char* plugin : kFamily) {
    Driver driver(plugin);
    const TaskId weakest = driver.Create("weakest", {.nice = 19});
    CHECK(Pr(driver, driver.Create("beyond", {.nice = 20})) == Pr(driver, weakest));
  }
}

TEST_CASE("the dump lists each set in order") {
  Driver driver("ingosched");
  driver.Create("x");
  driver.Create("y", {.nice = 10});
  RunThrough(driver, 50ms);
  CHECK(driver.core().DumpPlugin() == "CPU 0: y:35 | expired x:25\n");
}

}  // namespace
}  // namespace plugsched
