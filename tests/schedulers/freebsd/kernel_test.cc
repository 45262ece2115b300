// The rules that the FreeBSD kernel applies around any of its schedulers.
#include "schedulers/freebsd/thread.h"
#include "tests/schedulers/freebsd/stories.h"

namespace plugsched {
namespace {

std::string EachModernPlugin() {
  std::string plugin;
  SUBCASE("4bsd") { plugin = "4bsd"; }
  SUBCASE("ule") { plugin = "ule"; }
  return plugin;
}

int PriorityOf(Driver& driver, TaskId task) {
  return driver.StateOf<freebsd::Thread>(task).priority;
}

TEST_CASE("the quantum is the slice, rounded to whole stat ticks") {
  Driver driver(EachModernPlugin(), {.tunables = {"quantum=200000"}});
  CHECK(TunableValue(driver, "slice") == 25);
  CHECK(TunableValue(driver, "quantum") == 196850);
}

TEST_CASE("the shortest quantum is one stat tick") {
  Driver driver(EachModernPlugin(), {.tunables = {"quantum=1"}});
  CHECK(TunableValue(driver, "quantum") == 7874);
}

TEST_CASE("an idle-class thread runs only when nothing else can, whatever its nice") {
  Driver driver(EachModernPlugin());
  const TaskId cruncher =
      driver.Create("cruncher", {.nice = -20, .policy = kIdleClass, .attributes = {"idprio=31"}});
  const TaskId hog = driver.Create("hog", {.nice = 20});
  driver.RunFor(5s);
  CHECK(driver.CpuTime(cruncher) == 0s);
  driver.Block(hog);
  CHECK(driver.Running() == "cruncher");
  CHECK(PriorityOf(driver, cruncher) == 255);
}

TEST_CASE("a sleep boost does not outlast a spell in the real-time class") {
  Driver driver(EachModernPlugin());
  const TaskId sleeper = driver.Create("sleeper", {.nice = 20});
  const int user_priority = PriorityOf(driver, sleeper);
  driver.Block(sleeper);
  driver.Create("hog");
  driver.core().SetPolicy(sleeper, kRealtime);
  driver.Wake(sleeper);
  CHECK(driver.Running() == "sleeper");

  const TaskId child = driver.Fork(sleeper, "child", {.policy = Policy{PS_POLICY_NORMAL}});
  driver.core().SetPolicy(sleeper, {PS_POLICY_NORMAL});
  CHECK(PriorityOf(driver, child) == user_priority);
  CHECK(PriorityOf(driver, sleeper) == user_priority);
  CHECK(driver.Running() == "hog");
}

TEST_CASE("a kernel lock lends priority along a chain, until it is released") {
  Driver driver(EachModernPlugin());
  const TaskId low = driver.Create("low", {.policy = kIdleClass});
  const TaskId middle = driver.Create("middle", {.nice = 20});
  const TaskId high = driver.Create("high", {.nice = -20});
  driver.Create("hog");
  BlockOnLock(driver, middle, low);
  BlockOnLock(driver, high, middle);
  CHECK(driver.Running() == "low");
  CHECK(PriorityOf(driver, low) == PriorityOf(driver, high));

  HandOverLock(driver, low, middle);
  CHECK(driver.Running() == "middle");
  CHECK(PriorityOf(driver, low) == 224);
}

TEST_CASE("a user mutex lends the waiter's user priority") {
  Driver driver(EachModernPlugin());
  const TaskId holder = driver.Create("holder", {.policy = kIdleClass});
  const TaskId waiter = driver.Create("waiter");
  const int user_priority = PriorityOf(driver, waiter);
  BlockOnLock(driver, waiter, holder, Lock::kUser);
  CHECK(driver.Running() == "holder");
  CHECK(PriorityOf(driver, holder) == user_priority);

  HandOverLock(driver, holder, waiter);
  CHECK(driver.Running() == "waiter");
  CHECK(PriorityOf(driver, holder) == 224);
}

TEST_CASE("a wait on a kernel lock earns no boost") {
  Driver driver(EachModernPlugin());
  const TaskId waiter = driver.Create("waiter", {.nice = 10});
  const TaskId holder = driver.Create("holder");
  BlockOnLock(driver, waiter, holder);
  driver.RunFor(5ms);
  HandOverLock(driver, holder, waiter);
  CHECK(driver.Running() == "holder");
}

TEST_CASE("a running thread that is barred from its CPU moves at once") {
  Driver driver(EachModernPlugin(), {.machine = {.cpus = 4}});
  const TaskId hog = driver.Create("hog");
  driver.RunFor(1ms);
  driver.Pin(hog, {2});
  CHECK(driver.CpuOf(hog) == 2);
}

}  // namespace
}  // namespace plugsched
