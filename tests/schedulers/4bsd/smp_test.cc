// 4BSD on several CPUs.
#include "tests/schedulers/freebsd/stories.h"

namespace plugsched {
namespace {

TEST_CASE("nine workers on eight CPUs finish together") {
  const Finish finish = NineWorkers("4bsd");
  CHECK(finish.first == Near(22.4, 0.5));
  CHECK(finish.last == Near(22.6, 0.5));
}

TEST_CASE("an idle CPU takes a new thread, and its creator is not disturbed") {
  Driver driver("4bsd", {.machine = {.cpus = 3}});
  const TaskId parent = driver.Create("parent");
  driver.Settle();
  driver.Fork(parent, "a", {.nice = -20});
  driver.Fork(parent, "b", {.nice = -20});
  CHECK(driver.Running(0) == "parent");
  CHECK(driver.Running(1) == "a");
  CHECK(driver.Running(2) == "b");
}

TEST_CASE("with waking turned off, an idle CPU finds work at its next tick") {
  for (const char* setting : {"ipiwakeup.enabled=0", "ipiwakeup.usemask=0"}) {
    Driver driver("4bsd", {.machine = {.cpus = 2}, .tunables = {setting}});
    const TaskId parent = driver.Create("parent");
    driver.RunUntil(AfterTick(1));
    driver.Fork(parent, "child");
    CHECK(driver.Running(1) == "idle");
    driver.RunUntil(AfterTick(2));
    CHECK(driver.Running(1) == "child");
  }
}

TEST_CASE("a wake-up displaces the thread on the waking CPU, not the worst one") {
  Driver driver("4bsd", {.machine = {.cpus = 2}});
  const TaskId sleeper = driver.Create("sleeper");
  driver.Block(sleeper);
  const TaskId strong = driver.Create("strong", {.nice = -20});
  driver.Create("weak", {.nice = 20});
  driver.Settle();
  driver.Wake(sleeper, {strong});
  CHECK(driver.Running(0) == "sleeper");
  CHECK(driver.Running(1) == "weak");
}

TEST_CASE("the CPU of an exiting child takes the parent before an idle CPU can") {
  Driver driver("4bsd", {.machine = {.cpus = 2}});
  const TaskId parent = driver.Create("parent");
  const TaskId child = driver.Fork(parent, "child", {.cpus = {1}});
  driver.Block(parent, PS_SLEEP_CHILD);
  driver.RunFor(1ms);
  driver.ExitAndWake(child, parent);
  CHECK(driver.CpuOf(parent) == 1);
}

TEST_CASE("a restricted thread joins the shortest private queue, even beside an idle CPU") {
  Driver driver("4bsd", {.machine = {.cpus = 3}});
  driver.Create("first", {.cpus = {0, 1}});
  driver.Settle();
  driver.Create("second", {.cpus = {0, 1}});
  CHECK(driver.Running(0) == "first");
  CHECK(driver.Running(1) == "idle");
}

TEST_CASE("the global queue wins a tie with a private one") {
  Driver driver("4bsd", {.machine = {.cpus = 2}});
  driver.Create("pinned", {.cpus = {0}});
  driver.Create("free");
  CHECK(driver.Running(0) == "free");
}

TEST_CASE("fuzz lets a CPU pass over the head of a list for its own thread") {
  for (const int fuzz : {1, 2}) {
    Driver driver("4bsd", {.machine = {.cpus = 2}, .tunables = {sdk::Text("runq_fuzz=", fuzz)}});
    const TaskId own = driver.Create("own");
    driver.Create("other");
    driver.Create("head");
    driver.Settle();
    driver.core().Yield(own);
    CHECK(driver.Running(0) == (fuzz == 1 ? "head" : "own"));
  }
}

TEST_CASE("an idle CPU runs the sweep, so that busy ones keep their threads") {
  Driver driver("4bsd", {.machine = {.cpus = 2}, .tunables = {"slice=1000"}});
  const TaskId first = driver.Create("first", {.cpus = {0}});
  driver.Sleep(first, 900ms);
  driver.RunUntil(950ms);
  driver.Create("second", {.cpus = {0}});
  driver.RunUntil(1500ms);
  CHECK(driver.Running(0) == "first");
}

TEST_CASE("a thread that a real-time one displaces goes to an idle CPU") {
  Driver driver("4bsd", {.machine = {.cpus = 2}});
  const TaskId hog = driver.Create("hog");
  driver.Settle();
  driver.Create("urgent", {.policy = kRealtime, .cpus = {0}});
  CHECK(driver.CpuOf(hog) == 1);
}

}  // namespace
}  // namespace plugsched
