// Where a woken task goes, and which wake-ups are synchronous.
#include "tests/schedulers/linux26/family.h"

namespace plugsched {
namespace {

TEST_CASE("a task that wakes on a busy CPU takes an idle sibling") {
  Driver driver("ingosched", kTwoSmtCores);
  const TaskId sleeper = CreateOn(driver, "sleeper", 2);
  driver.Block(sleeper);
  CreateOn(driver, "hog", 2);
  driver.RunFor(10500us);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 3);
}

TEST_CASE("a task woken by one that is about to sleep joins it, and does not preempt") {
  Driver driver("ingosched", kTwoCpus);
  const TaskId writer = CreateOn(driver, "writer", 0);
  const TaskId reader = CreateOn(driver, "reader", 1, {.nice = -10});
  driver.Block(reader, PS_SLEEP_PIPE);
  driver.RunFor(10500us);
  driver.Wake(reader, {writer, true});
  CHECK(driver.Running(0) == "writer");
  CHECK(driver.Running(1) == "idle");
  driver.Block(writer, PS_SLEEP_PIPE);
  CHECK(driver.Running(0) == "reader");
}

TEST_CASE(
    "a CPU counts as idle until it has switched, so two tasks woken together both choose it") {
  Driver driver("ingosched", {.machine = {.cpus = 4, .cpus_per_core = 4}});
  const TaskId first = CreateOn(driver, "first", 0);
  const TaskId second = CreateOn(driver, "second", 0);
  driver.Block(first);
  driver.Block(second);
  CreateOn(driver, "hog", 0);
  driver.RunFor(10500us);
  driver.Wake(first);
  driver.Wake(second);
  CHECK(driver.Running(1) == "first");
  CHECK(driver.Running(2) == "idle");
}

TEST_CASE("a write that completes is no synchronous wake-up, even if the writer blocks next") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    Driver driver(plugin, kTwoCpus);
    const TaskId writer = CreateOn(driver, "writer", 0);
    const TaskId far = CreateOn(driver, "far", 1);
    const TaskId near = CreateOn(driver, "near", 0, {.nice = -20});
    driver.Block(far, PS_SLEEP_PIPE);
    driver.Block(near, PS_SLEEP_PIPE);
    driver.RunFor(10500us);
    const Waker waker{.task = writer, .will_sleep = true, .next = PS_WAKER_BLOCKS_SOON};
    driver.Wake(far, waker);
    CHECK(driver.Running(1) == "far");
    driver.Wake(near, waker);
    CHECK(driver.Running(0) == "near");
  }
}

// A parent waits on the last CPU while its child runs alone on CPU 0 and exits.
Cpu CpuOfParentAfterExit(const char* plugin, const DriverOptions& options, ps_task_kind kind) {
  Driver driver(plugin, options);
  const TaskId parent = CreateOn(driver, "parent", options.machine.cpus - 1);
  driver.Settle();
  const TaskId child = driver.Fork(parent, "child", {.cpus = {0}, .kind = kind});
  driver.Block(parent);
  driver.RunFor(10500us);
  driver.ExitAndWake(child, parent);
  return driver.CpuOf(parent);
}

TEST_CASE("an exiting process draws its parent to its CPU, and an exiting thread does not") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    CHECK(CpuOfParentAfterExit(plugin, kTwoCpus, PS_KIND_PROCESS) == 0);
    CHECK(CpuOfParentAfterExit(plugin, kTwoCpus, PS_KIND_THREAD) == 1);
  }
}

TEST_CASE("an exiting process still holds its CPU, so its parent takes the idle sibling") {
  for (const char* plugin : kFamily) {
    INFO(plugin);
    CHECK(CpuOfParentAfterExit(plugin, kTwoSmtCores, PS_KIND_PROCESS) == 1);
  }
}

}  // namespace
}  // namespace plugsched
