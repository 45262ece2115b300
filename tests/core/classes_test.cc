// The order in which the core asks the scheduling classes, and the moves of tasks between them.
#include "tests/core/probe.h"

namespace plugsched {
namespace {

constexpr Policy kIdlePolicy{PS_POLICY_IDLE};

Policy FifoAt(int priority) { return {PS_POLICY_FIFO, priority}; }

// The dispatches so far, in the order in which they happened, as "name@cpu".
std::string DispatchOrder(Driver& driver) {
  std::string order;
  for (const Switch& dispatch : driver.Switches()) {
    order += sdk::Text(order.empty() ? "" : " ", dispatch.task, "@", dispatch.cpu);
  }
  return order;
}

TEST_CASE("one instant asks the real-time class, then the plugin, then the idle class") {
  Probed test({.cpus = 3});
  // Both the order of creation and the order of the CPUs are the opposite of the classes' order.
  const TaskId background = test.Create("background", {.policy = kIdlePolicy, .cpus = {0}});
  const TaskId normal = test.Create("normal", {.cpus = {1}});
  const TaskId urgent = test.Create("urgent", {.policy = FifoAt(1), .cpus = {2}});
  CHECK(DispatchOrder(test) == "urgent@2 normal@1 background@0");
  CHECK(test.core().task(urgent).task_class == TaskClass::kRealtime);
  CHECK(test.core().task(normal).task_class == TaskClass::kPlugin);
  CHECK(test.core().task(background).task_class == TaskClass::kIdle);
}

TEST_CASE("a CPU passes down the classes as tasks block, and back up as they wake") {
  Probed test;
  test.Create("background", {.policy = kIdlePolicy});
  const TaskId normal = test.Create("normal");
  const TaskId urgent = test.Create("urgent", {.policy = FifoAt(1)});
  test.RunFor(1ms);
  test.Sleep(urgent, 3ms);
  test.RunFor(1ms);
  test.Sleep(normal, 1ms);
  test.RunFor(5ms);
  CHECK(DispatchOrder(test) == "urgent@0 normal@0 background@0 normal@0 urgent@0");
}

TEST_CASE("a real-time task preempts the lowest class first") {
  Probed test({.cpus = 3});
  test.Create("low", {.policy = FifoAt(1), .cpus = {0}});
  test.Create("normal", {.cpus = {1}});
  test.Create("background", {.policy = kIdlePolicy, .cpus = {2}});
  test.Settle();
  for (const Cpu expected : {2, 1, 0}) {
    CHECK(test.CpuOf(test.Create("high", {.policy = FifoAt(2)})) == expected);
  }
}

TEST_CASE("pinned tasks that must wait do not hold up a later task with other CPUs") {
  for (const Policy policy : {FifoAt(1), kIdlePolicy}) {
    Probed test({.cpus = 3});
    const TaskId first = test.Create("first", {.policy = policy, .cpus = {0}});
    test.Create("second", {.policy = policy, .cpus = {0}});
    const TaskId third = test.Create("third", {.policy = policy, .cpus = {0}});
    test.Create("elsewhere", {.policy = policy, .cpus = {1}});
    CHECK(DispatchOrder(test) == "first@0 elsewhere@1");
    test.Pin(third, {0, 2});
    CHECK(test.Running(2) == "third");
    test.Block(first);
    CHECK(test.Running(0) == "second");
  }
}

TEST_CASE("a pinned task that the host fails to run does not hold up the next") {
  Probed test({.cpus = 2});
  test.Create("first", {.policy = FifoAt(1), .cpus = {0}});
  const TaskId second = test.Create("second", {.policy = FifoAt(1), .cpus = {0}});
  test.Create("third", {.policy = FifoAt(1), .cpus = {0}});
  test.FailDispatches(1);
  CHECK(test.Running(0) == "second");
  test.Block(second);
  CHECK(test.Running(0) == "first");
}

TEST_CASE("an idle-policy task that inherits a priority is real-time until it loses it") {
  Probed test;
  test.Create("normal");
  const TaskId holder = test.Create("holder", {.nice = 3, .policy = kIdlePolicy});
  const TaskId waiter = test.Create("waiter", {.policy = FifoAt(7), .blocked = true});
  test.core().Lend({&waiter, 1}, holder);
  CHECK(test.Running() == "holder");
  CHECK(test.core().PriorityOf(holder) == -8);
  test.core().Lend({&waiter, 1}, TaskId::kNone);
  CHECK(test.Running() == "normal");
  CHECK(test.core().PriorityOf(holder) == 23);
}

TEST_CASE("a real-time task goes behind its new equals when raised, and ahead when lowered") {
  Probed test;
  const TaskId moved = test.Create("moved", {.policy = FifoAt(1)});
  test.Create("equal", {.policy = FifoAt(2)});
  test.core().SetPolicy(moved, FifoAt(2));
  CHECK(test.Running() == "equal");
  test.core().SetPolicy(moved, FifoAt(3));
  CHECK(test.Running() == "moved");
  test.core().SetPolicy(moved, FifoAt(2));
  CHECK(test.Running() == "moved");
}

TEST_CASE("a running task that changes from FIFO to round robin gets a quantum") {
  Probed test;
  const TaskId first = test.Create("first", {.policy = FifoAt(1)});
  test.Create("second", {.policy = FifoAt(1)});
  test.RunFor(1s);
  test.core().SetPolicy(first, {PS_POLICY_ROUND_ROBIN, 1});
  test.RunFor(1s);
  CHECK(test.CpuTime(first) == 1100ms);
}

TEST_CASE("a handover leaves real-time tasks running, and idle-policy tasks run again after it") {
  Probed test({.cpus = 2});
  test.Create("urgent", {.policy = FifoAt(1)});
  test.Create("background", {.policy = kIdlePolicy});
  test.Create("asleep", {.policy = kIdlePolicy, .blocked = true});
  test.RunFor(1ms);
  const auto no_attributes = [](TaskId) { return std::vector<AttributeValue>(); };
  REQUIRE(
      test.core().HandOver(Ok(Plugin::FromTable(sdk::TableOf<Probe>())), {}, no_attributes).ok());
  CHECK(test.core().RunningOn(0) != TaskId::kNone);
  CHECK(test.core().RunningOn(1) == TaskId::kNone);
  CHECK(test.Log() == "taken 0, pick 1 vacated");
  CHECK(test.Running(1) == "background");
}

}  // namespace
}  // namespace plugsched
