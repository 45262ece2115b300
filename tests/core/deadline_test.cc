// The deadline class: budgets, the wake-up rule, placement, inheritance and admission.
#include "tests/core/probe.h"
#include "tests/core/timeline_text.h"

namespace plugsched {
namespace {

constexpr Bandwidth kLinuxLimit{950ms, 1s};

TaskOptions Reserving(Duration runtime, Duration deadline, Duration period) {
  return {.policy = Policy{PS_POLICY_DEADLINE, 0, {runtime, deadline, period}}};
}

TEST_CASE("a deadline hog gets its runtime in each period, and overruns until a tick") {
  const auto stretches = [](const DriverOptions& options) {
    Driver driver("ule", options);
    return StretchesUntil(driver, driver.Create("hog", Reserving(2ms, 10ms, 10ms)), 50ms);
  };
  CHECK(stretches({.hz = 1000}) == "0-2 10-12 20-22 30-32 40-42");
  CHECK(stretches({.hz = 250}) == "0-4 10-12 30-32 40-44");
  CHECK(stretches({.hz = 250, .deadline_hrtick = true}) == "0-2 10-12 20-22 30-32 40-42");
}

TEST_CASE("a task that wakes keeps its budget only if that is not too dense") {
  const auto after_waking = [](Duration deadline, Time wake_up) {
    Driver driver("round_robin");
    const TaskId task = driver.Create("task", Reserving(2ms, deadline, 10ms));
    driver.RunFor(1ms);
    driver.Block(task);
    driver.RunUntil(wake_up);
    driver.Wake(task);
    const DeadlineBudget budget = driver.core().task(task).deadline.budget;
    return sdk::Text(budget.left.count(), " ns until ", budget.deadline / 1ms, ", runs ",
                     StretchesUntil(driver, task, 11ms));
  };
  CHECK(after_waking(10ms, 5ms) == "1000000 ns until 10, runs 5-6 10-11");
  CHECK(after_waking(10ms, 6ms) == "2000000 ns until 16, runs 6-8");
  CHECK(after_waking(5ms, 2ms) == "1000000 ns until 5, runs 2-3 10-11");
  CHECK(after_waking(5ms, 4ms) == "399999 ns until 5, runs 4-5 10-11");
  CHECK(after_waking(5ms, 6ms) == "0 ns until 5, runs 10-11");
}

TEST_CASE("a task gets no new budget by leaving the class and coming back") {
  for (const Duration deadline : {2ms, 10ms}) {
    Driver driver("round_robin");
    const Policy policy{PS_POLICY_DEADLINE, 0, {2ms, deadline, 10ms}};
    const TaskId task = driver.Create("task", {.policy = policy});
    for (int step = 0; step < 100; ++step) {
      driver.RunFor(1ms);
      driver.core().SetPolicy(task, {});
      driver.core().SetPolicy(task, policy);
    }
    CHECK(driver.CpuTime(task) == 20ms);
  }
}

TEST_CASE("a yield gives up the rest of the period, which counts as throttled time") {
  Driver driver("round_robin");
  const TaskId task = driver.Create("task", Reserving(5ms, 10ms, 10ms));
  driver.RunFor(1ms);
  driver.core().Yield(task);
  CHECK(StretchesUntil(driver, task, 15ms) == "10-15");
  CHECK(Ok(driver.core().Finish()).tasks[0].throttled == 9ms);
}

TEST_CASE("the earliest deadline runs, ahead of real-time tasks, and an equal one waits") {
  Probed test;
  test.Create("fifo", {.policy = Policy{PS_POLICY_FIFO, 99}});
  test.Create("late", Reserving(5ms, 20ms, 20ms));
  test.RunFor(1ms);
  test.Create("equal", Reserving(2ms, 19ms, 19ms));
  test.RunFor(1ms);
  test.Create("early", Reserving(1ms, 5ms, 50ms));
  test.RunFor(10ms);
  std::string order;
  for (const Switch& each : test.Switches())
    order += sdk::Text(each.task, "@", each.time / 1ms, " ");
  CHECK(order == "late@0 early@2 late@3 equal@6 fifo@8 ");
}

TEST_CASE("a throttled deadline task gives its CPU back, and does not count as real-time work") {
  Probed test;
  const TaskId task = test.Create("task", Reserving(2ms, 5ms, 10ms));
  CHECK(test.Log() == "taken 0");
  const ps_task& view = test.core().task(task).view;
  CHECK(view.state == PS_TASK_AWAY);
  CHECK(std::vector{view.runtime_ns, view.deadline_ns, view.period_ns} ==
        std::vector<int64_t>{2'000'000, 5'000'000, 10'000'000});
  CHECK(test.probe().cpu_info(0).realtime_tasks == 1);
  test.RunFor(2ms);
  CHECK(test.Log() == "returned 0, pick 0 vacated");
  CHECK(test.probe().cpu_info(0).realtime_tasks == 0);
}

TEST_CASE("a deadline task stays on its last CPU, or else preempts the latest deadline") {
  Driver driver("round_robin", {.machine = {.cpus = 2}});
  driver.Create("ordinary", {.cpus = {0}});
  driver.Settle();
  CHECK(driver.CpuOf(driver.Create("sooner", Reserving(5ms, 20ms, 20ms))) == 0);
  const TaskId later = driver.Create("later", Reserving(5ms, 30ms, 30ms));
  CHECK(driver.CpuOf(later) == 1);
  CHECK(driver.CpuOf(driver.Create("soonest", Reserving(5ms, 10ms, 10ms))) == 1);
  CHECK(driver.CpuOf(later) == kNoCpu);
}

TEST_CASE("a deadline task takes a CPU that is large enough, and its budget is work") {
  Driver driver("round_robin", {.machine = {.cpus = 2, .speeds = {kUnitSpeed / 4, kUnitSpeed}}});
  CHECK(driver.CpuOf(driver.Create("half", Reserving(5ms, 10ms, 10ms))) == 1);
  const TaskId light = driver.Create("light", Reserving(2ms, 20ms, 20ms));
  CHECK(driver.CpuOf(light) == 0);
  CHECK(StretchesUntil(driver, light, 20ms) == "0-8");
}

TEST_CASE("a lock's holder borrows a deadline waiter's reservation, and is not throttled") {
  Driver driver("round_robin");
  driver.Create("fifo", {.policy = Policy{PS_POLICY_FIFO, 99}});
  const TaskId holder = driver.Create("holder");
  const TaskId waiter = driver.Create("waiter", Reserving(2ms, 10ms, 10ms));
  driver.Block(waiter, PS_SLEEP_LOCK);
  driver.core().Lend({&waiter, 1}, holder);
  CHECK(StretchesUntil(driver, holder, 15ms) == "0-15");
  driver.core().Lend({&waiter, 1}, TaskId::kNone);
  CHECK(driver.Running() == "fifo");
}

TEST_CASE("a throttled holder is replenished as soon as a more urgent task waits for it") {
  Driver driver("round_robin");
  const TaskId holder = driver.Create("holder", Reserving(1ms, 100ms, 100ms));
  driver.RunFor(5ms);
  const TaskId waiter = driver.Create("waiter", Reserving(2ms, 10ms, 10ms));
  driver.Block(waiter, PS_SLEEP_LOCK);
  REQUIRE(driver.Running() == "idle");
  driver.core().Lend({&waiter, 1}, holder);
  CHECK(driver.Running() == "holder");
}

TEST_CASE("a deadline task's child has the normal policy") {
  Driver driver("round_robin");
  const TaskId child = driver.Fork(driver.Create("parent", Reserving(2ms, 10ms, 10ms)), "child");
  CHECK(driver.core().task(child).view.policy == PS_POLICY_NORMAL);
}

int Admitted(const std::string& plugin, std::optional<Bandwidth> limit) {
  constexpr int kTried = 30;
  Driver driver(plugin, {.machine = {.cpus = 4}, .realtime_limit = limit});
  for (int admitted = 0; admitted < kTried; ++admitted) {
    const TaskId task = driver.Create("task", Reserving(2ms, 10ms, 10ms));
    if (!driver.core().CheckAdmission(task).ok()) return admitted;
  }
  return kTried;
}

TEST_CASE("admission leaves deadline tasks 95% of the CPUs, or 90% beside the fair servers") {
  CHECK(Admitted("cfs", kLinuxLimit) == 19);
  CHECK(Admitted("eevdf", kLinuxLimit) == 18);
  CHECK(Admitted("eevdf", std::nullopt) == 30);
}

TEST_CASE("admission refuses a task that is not allowed on every CPU") {
  Driver driver("cfs", {.machine = {.cpus = 2}, .realtime_limit = kLinuxLimit});
  const TaskId task = driver.Create("task", Reserving(2ms, 10ms, 10ms));
  CHECK(driver.core().CheckAdmission(task).ok());
  driver.Pin(task, {1});
  CHECK(std::string(driver.core().CheckAdmission(task).message()) == Has{"every CPU"});
}

TEST_CASE("the bandwidth of a task that exits is free once its rate has caught up with it") {
  const auto fits_at = [](Time time) {
    Driver driver("cfs", {.realtime_limit = kLinuxLimit});
    const TaskId first = driver.Create("first", Reserving(6ms, 10ms, 10ms));
    driver.RunFor(3ms);
    driver.Exit(first);
    driver.RunUntil(time);
    return driver.core().CheckAdmission(driver.Create("next", Reserving(6ms, 10ms, 10ms))).ok();
  };
  // Half of the runtime is due by half of the period.
  CHECK_FALSE(fits_at(4999us));
  CHECK(fits_at(5ms));
}

}  // namespace
}  // namespace plugsched
