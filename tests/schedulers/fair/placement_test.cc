// Where a task goes when it is forked, calls exec or wakes.
#include "tests/schedulers/fair/stories.h"

namespace plugsched {
namespace {

// ---- Fork and exec ----

TEST_CASE("new hogs take a core each before any takes a sibling") {
  Driver driver(EachPlugin(), {.machine = kSmt});
  CHECK(Spread(driver, Hogs(driver, 4), 2) == 4);
}

TEST_CASE("a child goes to the emptier node") {
  Driver driver(EachPlugin(), {.machine = kTwoNodes});
  const TaskId parent = HogOn(driver, 0);
  CHECK(driver.CpuOf(driver.Fork(parent, "child")) == 4);
}

TEST_CASE("a node of 16 CPUs keeps a pair together, but not a third") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 32, .cpus_per_node = 16}});
  const TaskId parent = HogOn(driver, 0);
  CHECK(driver.CpuOf(driver.Fork(parent, "second")) == 1);
  CHECK(driver.CpuOf(driver.Fork(parent, "third")) == 16);
}

TEST_CASE("a task that starts later with no parent avoids the CPU of whatever started it") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  driver.RunFor(1ms);
  CHECK(driver.CpuOf(driver.Create("first")) == 1);
  CHECK(driver.CpuOf(driver.Create("second")) == 0);
}

TEST_CASE("exec moves a task off a shared CPU, and leaves a lone one where it is") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 3}});
  const TaskId task = HogOn(driver, 0);
  driver.core().Exec(task);
  CHECK(driver.CpuOf(task) == 0);
  driver.Create("batch", {.policy = Policy{PS_POLICY_BATCH}, .cpus = {0}});
  driver.core().Exec(task);
  CHECK(driver.CpuOf(task) == 1);
  CHECK(driver.Running(0) == "batch");
}

TEST_CASE("a task that exits takes its load with it") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId task = HogOn(driver, 0);
  const fair::RunQueue& queue = *driver.StateOf<fair::Task>(task).home;
  CHECK(queue.load() == 1024);
  CHECK(queue.util() == 512);
  driver.Exit(task);
  CHECK(queue.load() == 0);
  CHECK(queue.util() == 0);
}

TEST_CASE(
    "a second new task gets half the spare util under cfs, and its weight's part under eevdf") {
  const auto second_util = [](const std::string& plugin) {
    Driver driver(plugin, {.machine = {.cpus = 2}});
    driver.Create("first", {.cpus = {0}});
    return driver.StateOf<fair::Task>(driver.Create("second", {.nice = 5, .cpus = {0}})).util();
  };
  CHECK(second_util("cfs") == (1024 - 512) / 2);
  CHECK(second_util("eevdf") == 335 * 512 / 1025);
}

// ---- Wake-up ----

TEST_CASE("a sleeper returns to its last CPU if that is idle, and else to the next idle one") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 4}});
  const TaskId sleeper = SleeperOn(driver, 2);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 2);
  driver.Block(sleeper);
  HogOn(driver, 2);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 3);
}

TEST_CASE("a sleeper prefers an idle core to the sibling of a busy CPU") {
  Driver driver(EachPlugin(), {.machine = kSmt});
  const TaskId sleeper = SleeperOn(driver, 0);
  HogOn(driver, 0);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 2);
}

TEST_CASE("a CPU that has only idle-policy work counts as free") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId sleeper = SleeperOn(driver, 0);
  HogOn(driver, 0);
  driver.Create("background", {.policy = Policy{PS_POLICY_IDLE}, .cpus = {1}});
  driver.Wake(sleeper);
  CHECK(HomeOf(driver, sleeper) == 1);
}

TEST_CASE("the idle search stays under one cache, though another has idle CPUs") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId sleeper = SleeperOn(driver, 0);
  driver.Settle();
  HogOn(driver, 0);
  HogOn(driver, 1);
  driver.Wake(sleeper);
  CHECK(HomeOf(driver, sleeper) == 0);
}

TEST_CASE("a sync wake-up draws a task under its waker's cache, and any other leaves it be") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId waker = HogOn(driver, 0);
  const auto woken_on = [&](ps_sleep_kind kind, bool will_sleep) {
    const TaskId sleeper = SleeperOn(driver, 2, kind);
    driver.Wake(sleeper, {waker, will_sleep});
    const Cpu cpu = driver.CpuOf(sleeper);
    driver.Exit(sleeper);
    return cpu;
  };
  CHECK(woken_on(PS_SLEEP_PIPE, false) == 1);
  CHECK(woken_on(PS_SLEEP_SOCKET, false) == 1);
  CHECK(woken_on(PS_SLEEP_LOCK, true) == 1);
  CHECK(woken_on(PS_SLEEP_LOCK, false) == 2);
}

TEST_CASE("a dispatcher does not draw its many partners to itself") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId dispatcher = HogOn(driver, 0);
  const TaskId worker = SleeperOn(driver, 2, PS_SLEEP_PIPE);
  // With 2 CPUs to a cache it takes 2 flips on one side and 4 on the other. This wake-up is one.
  driver.StateOf<fair::Task>(worker).wakees.flips = 2;
  driver.StateOf<fair::Task>(dispatcher).wakees.flips = 3;
  driver.Wake(worker, {dispatcher});
  CHECK(driver.CpuOf(worker) == 2);
}

TEST_CASE("a child inherits its parent's count of wakees") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId parent = HogOn(driver, 0);
  driver.Wake(SleeperOn(driver, 1), {parent});
  CHECK(driver.StateOf<fair::Task>(driver.Fork(parent, "child")).wakees.flips == 1);
}

TEST_CASE("an exiting child's CPU is not yet idle when its parent is placed") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 3}});
  const TaskId parent = SleeperOn(driver, 0, PS_SLEEP_CHILD);
  HogOn(driver, 0);
  driver.ExitAndWake(HogOn(driver, 1, "child"), parent);
  CHECK(driver.CpuOf(parent) == 2);
}

TEST_CASE("under eevdf, a task that wakes a partner on its own CPU and then blocks is in debt") {
  Driver driver("eevdf");
  const TaskId waker = driver.Create("waker");
  const TaskId partner = driver.Create("partner", {.blocked = true});
  driver.RunFor(100us);
  driver.Wake(partner, {waker, true});
  driver.Block(waker, PS_SLEEP_PIPE);
  CHECK(driver.StateOf<fair::Task>(waker).delayed);
}

TEST_CASE("a woken real-time task preempts a hog on its last CPU, though another is idle") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId realtime = driver.Create("realtime", {.policy = kRealtime});
  driver.Settle();
  driver.Block(realtime);
  HogOn(driver, 0);
  driver.Wake(realtime);
  CHECK(driver.CpuOf(realtime) == 0);
}

}  // namespace
}  // namespace plugsched
