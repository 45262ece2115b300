// When a hardware thread holds a task back, and what it does meanwhile.
#include "tests/schedulers/linux26/family.h"

namespace plugsched {
namespace {

DriverOptions WithSmtPriorities(const Machine& machine) {
  return {.machine = machine, .tunables = {"smt_priorities=1"}};
}

TEST_CASE("with SMT priorities a thread idles beside a much more important task") {
  const auto percent_beside = [](const std::string& other, const std::string& tunable) {
    const RunResult result = Run("ingosched",
                                 R"(
      duration = "10s"
      machine = { cpus = 2, cpus_per_core = 2 }
      task = [{ name = "lesser", nice = 19, cpus = [1], do = ["run forever"] },
              { name = "other", cpus = [0], do = ["run forever"], )" +
                                     other + "}]",
                                 {tunable});
    return CpuPercent(result, "lesser");
  };
  CHECK(percent_beside("nice = 0", "smt_priorities=0") == 100);
  CHECK(percent_beside("nice = 19", "smt_priorities=1") == 100);
  CHECK(percent_beside("kind = 'kernel'", "smt_priorities=1") == 100);
  // It runs once 75% of the other's slice is down to its own 5 ms: for the last 7 ms in 100.
  CHECK(percent_beside("nice = 0", "smt_priorities=1") == Near(7, 0.2));
  // It may start a 5 ms slice in ticks 0 to 25 of each 100.
  CHECK(percent_beside("policy = 'fifo 1'", "smt_priorities=1") == Near(30, 0.2));
}

TEST_CASE("a task that a newly idle CPU pulls is not held back") {
  Driver driver("ingosched", WithSmtPriorities(kOneSmtCore));
  const TaskId leaver = driver.Create("leaver", {.cpus = {0}});
  driver.Create("important", {.cpus = {1}});
  CreateOn(driver, "lesser", 1, {.nice = 19});
  CreateOn(driver, "lesser", 1, {.nice = 19});
  // While CPU 0 is busy, it first balances at 8 ms.
  driver.RunFor(1500us);
  REQUIRE_FALSE(Explained(driver, "pulled"));
  driver.Exit(leaver);
  CHECK(driver.Running(0) == "lesser");
}

TEST_CASE("a CPU that is holding back tries again as soon as its sibling picks") {
  Driver driver("ingosched", WithSmtPriorities(kOneSmtCore));
  const TaskId important = driver.Create("important", {.cpus = {0}});
  driver.Create("equal", {.nice = 19, .cpus = {0}});
  driver.Create("lesser", {.nice = 19, .cpus = {1}});
  driver.RunFor(10500us);
  REQUIRE(driver.Running(1) == "idle");
  driver.Block(important);
  CHECK(driver.Running(0) == "equal");
  CHECK(driver.Running(1) == "lesser");
}

TEST_CASE("three threads of a core can hold back at once, and all start when the fourth stops") {
  Driver driver("ingosched", WithSmtPriorities({.cpus = 4, .cpus_per_core = 4}));
  const TaskId important = driver.Create("important", {.cpus = {0}});
  for (const Cpu cpu : {1, 2, 3}) driver.Create("lesser", {.nice = 19, .cpus = {cpu}});
  driver.RunFor(10500us);
  CHECK(driver.Switches().size() == 1);
  driver.Block(important);
  for (const Cpu cpu : {1, 2, 3}) CHECK(driver.Running(cpu) == "lesser");
}

TEST_CASE("a CPU that is holding back is not asked to push its task to an empty core") {
  // The empty core would ask for a push at its fourth failure, at 4 ms.
  Driver driver("ingosched", WithSmtPriorities(kTwoSmtCores.machine));
  driver.Create("important", {.cpus = {1}});
  driver.Settle();
  CreateOn(driver, "lesser", 0, {.nice = 19});
  RunThrough(driver, 30ms);
  CHECK(Explained(driver, "lesser: held back"));
  CHECK(Trace(driver) == Lines{"important from 0 ms at PR 25"});
}

TEST_CASE("a CPU that is holding back does not swap its active and expired sets") {
  Driver driver("ingosched", WithSmtPriorities(kOneSmtCore));
  const TaskId lesser = driver.Create("lesser", {.nice = 19, .cpus = {1}});
  driver.RunFor(500us);
  driver.Create("important", {.cpus = {0}});
  driver.core().Yield(lesser);
  REQUIRE(driver.Running(1) == "idle");
  CHECK(driver.core().DumpPlugin() == "CPU 0: important:25\nCPU 1: | expired lesser:39\n");
}

}  // namespace
}  // namespace plugsched
