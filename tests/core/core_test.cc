#include "tests/core/probe.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

Policy Fifo(int priority) { return {PS_POLICY_FIFO, priority}; }

TEST_CASE("one instant goes: tasks act, ticks, timers as set, picks by CPU") {
  Probed test({.cpus = 3});
  const TaskId a = test.Create("a", {.cpus = {2}});
  const TaskId b = test.Create("b", {.cpus = {1}});
  const TaskId sleeper = test.Create("sleeper", {.cpus = {0}});
  test.probe().on_tick = [&] {
    test.probe().SetTimer(9, 2'000'000);
    test.probe().SetTimer(3, 2'000'000);
  };
  test.Settle();
  test.Sleep(sleeper, 2ms);
  test.RunUntil(2ms);
  test.probe().on_tick = nullptr;
  test.probe().log_ticks = true;
  test.probe().log.clear();

  CHECK(test.probe().ticks() == 1);
  CHECK(test.probe().TicksAt(500) == 0);
  test.Block(a);
  test.core().Yield(b);
  // The tick finds CPU 2 already empty, and so charges nobody there.
  CHECK(test.Log() ==
        "a blocked, tick 2 on 1 for b, sleeper woken, timer 9, timer 3, "
        "pick 0 soft, pick 1 yield, pick 2 blocked");
  CHECK(test.probe().TicksAt(500) == 1);
}

TEST_CASE("ticks are counted while all is idle, and reach an idle CPU only on request") {
  Probed test({.cpus = 2});
  test.probe().log_ticks = true;
  test.RunFor(10'500us);
  CHECK(test.Log().empty());
  CHECK(test.probe().ticks() == 10);

  test.probe().on_tick = [&] { test.probe().TickWhenIdle(1); };
  test.Create("a");
  test.RunFor(1ms);
  CHECK(test.Log() == "a new, pick 0 soft, tick 11 on 0 for a, tick 11 on 1 for nobody");
}

TEST_CASE("keeping the running task is no switch, and a move is a migration") {
  Probed test({.cpus = 2});
  const TaskId a = test.Create("a");
  test.RunFor(1ms);
  test.core().Yield(a);
  test.RunFor(1ms);
  test.Pin(a, {1});
  CHECK(test.CpuOf(a) == 1);
  const RunResult result = Ok(test.core().Finish());
  CHECK(result.switches == 2);
  CHECK(result.migrations == 1);
}

TEST_CASE("a switch costs the incoming task's wait, and only as much of it as goes by") {
  Probed test({.switch_cost = 100us});
  const TaskId a = test.Create("a");
  test.RunUntil(1ms);
  test.Sleep(a, 1ms);
  test.RunUntil(3ms);
  test.Sleep(a, 1ms);
  test.RunUntil(4030us);
  const RunResult result = Ok(test.core().Finish());
  CheckIdentities(result);
  CHECK(result.overhead == 230us);
  CHECK(result.tasks[0].wait == 230us);
  CHECK(result.tasks[0].run == 1800us);
  // The second wake-up is still waiting for its switch, and counts at its 30 us so far.
  CHECK(result.tasks[0].wake_latency.count == 2);
  CHECK(result.tasks[0].wake_latency.mean == 65us);
  CHECK(result.tasks[0].wake_latency.max == 100us);
}

TEST_CASE("a real-time task takes a CPU from the plugin and gives it back") {
  Probed test;
  test.Create("hog");
  test.Log();
  const TaskId urgent = test.Create("urgent", {.policy = Fifo(10)});
  CHECK(test.Log() == "hog displaced, taken 0");
  CHECK(test.probe().cpu_info(0).realtime_tasks == 1);
  CHECK(test.core().PriorityOf(urgent) == -11);

  test.probe().log_ticks = true;
  test.RunFor(1500us);
  test.Block(urgent);
  CHECK(test.Log() == "tick 1 on 0 for nobody, returned 0, pick 0 vacated");
  CHECK(test.Running() == "hog");
  CHECK(test.probe().cpu_info(0).realtime_tasks == 0);
}

TEST_CASE("the best real-time tasks run, wherever there is room") {
  Probed test({.cpus = 2});
  test.Create("low", {.policy = Fifo(1)});
  test.Create("middle", {.policy = Fifo(2)});
  CHECK(test.Running(0) == "middle");
  CHECK(test.Running(1) == "low");
  const TaskId high = test.Create("high", {.policy = Fifo(3), .cpus = {0}});
  test.Create("later", {.policy = Fifo(1)});
  CHECK(test.Running(0) == "high");
  CHECK(test.Running(1) == "middle");
  test.Block(high);
  CHECK(test.Running(0) == "low");  // preempted, so ahead of its equal
}

TEST_CASE("FIFO keeps its CPU until it yields; round robin for the plugin's quantum") {
  Probed test;
  const TaskId first = test.Create("first", {.policy = Fifo(5)});
  test.Create("a", {.policy = Policy{PS_POLICY_ROUND_ROBIN, 5}});
  test.Create("b", {.policy = Policy{PS_POLICY_ROUND_ROBIN, 5}});
  test.probe().quantum_ns = 30'000'000;
  test.RunFor(1s);
  CHECK(test.Running() == "first");
  test.core().Yield(first);
  test.RunFor(10ms);

  // The interruption does not come out of a's quantum.
  const TaskId intruder = test.Create("intruder", {.policy = Fifo(6)});
  test.RunFor(5ms);
  test.Exit(intruder);
  test.RunFor(19ms);
  CHECK(test.Running() == "a");
  test.RunFor(1ms);
  CHECK(test.Running() == "b");
}

TEST_CASE("a real-time waiter lifts a chain of lock holders, until it stops waiting") {
  Probed test;
  const TaskId holder = test.Create("holder");
  const TaskId between = test.Create("between");
  const TaskId urgent = test.Create("urgent", {.policy = Fifo(50)});
  test.Create("middle", {.policy = Fifo(10)});
  test.Block(between, PS_SLEEP_LOCK);
  test.core().Lend({&between, 1}, holder);
  test.Block(urgent, PS_SLEEP_LOCK);
  CHECK(test.Running() == "middle");
  test.Log();

  test.core().Lend({&urgent, 1}, between);
  CHECK(test.Log() == "between lenders urgent, holder left, holder lenders between");
  CHECK(test.Running() == "holder");
  CHECK(test.core().PriorityOf(holder) == -51);

  test.core().Lend({&between, 1}, TaskId::kNone);
  CHECK(test.Log() == "holder lenders, holder joined");
  CHECK(test.Running() == "middle");
}

TEST_CASE("a change of class on the CPU is no switch") {
  Probed test;
  const TaskId a = test.Create("a");
  test.Log();
  test.core().SetPolicy(a, Fifo(1));
  CHECK(test.Log() == "a left, a policy, taken 0");
  test.core().SetPolicy(a, {});
  CHECK(test.Log() == "a policy, a joined, returned 0, pick 0 vacated");
  CHECK(Ok(test.core().Finish()).switches == 1);
}

TEST_CASE("without an idle class in the plugin, idle tasks take turns on what is left") {
  Probed test;
  const TaskId hog = test.Create("hog");
  const TaskId a = test.Create("a", {.policy = Policy{PS_POLICY_IDLE}});
  const TaskId b = test.Create("b", {.policy = Policy{PS_POLICY_IDLE}});
  test.RunFor(1s);
  test.Sleep(hog, 350ms);
  test.RunFor(1s);
  CHECK(test.CpuTime(a) == 200ms);
  CHECK(test.CpuTime(b) == 150ms);
  CHECK(test.CpuTime(hog) == 1650ms);
}

TEST_CASE("a task whose dispatch fails comes back, and one may leave without exiting") {
  Probed test;
  test.FailDispatches(1);
  const TaskId a = test.Create("a");
  CHECK(test.Log() == "a new, pick 0 soft, a displaced, pick 0 vacated");
  test.core().Release(a);
  CHECK(test.Log() == "a left, pick 0 vacated");
}

TEST_CASE("a real-time task whose dispatch fails is tried again, with nothing else happening") {
  Probed test;
  test.FailDispatches(1);
  test.Create("urgent", {.policy = Fifo(1)});
  CHECK(test.Running() == "idle");
  test.RunFor(1ms);
  CHECK(test.Running() == "urgent");
}

TEST_CASE("an exit wakes the parent afterwards, or first if the plugin asks for that") {
  for (const bool first : {false, true}) {
    Probed test({}, first ? PS_PLUGIN_WAKES_BEFORE_EXIT : 0);
    const TaskId parent = test.Create("parent");
    const TaskId child = test.Fork(parent, "child");
    test.Block(parent, PS_SLEEP_CHILD);
    test.Log();
    test.ExitAndWake(child, parent);
    CHECK(test.Log() ==
          (first ? "parent woken, child exited, child leaves to parent, pick 0 exited"
                 : "child exited, child leaves to parent, parent woken, pick 0 exited"));
    CHECK(test.probe().waker_state == (first ? PS_TASK_RUNNING : PS_TASK_EXITED));
    CHECK(test.probe().waker_next == (first ? PS_WAKER_EXITS : PS_WAKER_CONTINUES));
  }
}

TEST_CASE("a child that is killed off the CPU makes an ordinary wake-up") {
  Probed test({}, PS_PLUGIN_WAKES_BEFORE_EXIT);
  const TaskId parent = test.Create("parent", {.blocked = true});
  test.Create("hog");
  const TaskId child = test.Fork(parent, "child");
  test.Log();
  test.ExitAndWake(child, parent);
  CHECK(test.Log() == "child exited, child leaves to parent, parent new");
  CHECK(test.probe().waker_next == PS_WAKER_CONTINUES);
}

TEST_CASE("a real-time task prefers an idle CPU, unless the plugin asks that it stay") {
  for (const bool stays : {false, true}) {
    Probed test({.cpus = 3}, stays ? PS_PLUGIN_REALTIME_STAYS : 0);
    test.Create("hog", {.cpus = {0}});
    test.Settle();
    CHECK(test.CpuOf(test.Create("urgent", {.policy = Fifo(1)})) == (stays ? 0 : 1));
    CHECK(test.CpuOf(test.Create("more urgent", {.policy = Fifo(2)})) == (stays ? 1 : 2));
  }
}

TEST_CASE("a real-time task that would stay leaves a small CPU for a large one") {
  Probed test({.cpus = 2, .speeds = {kUnitSpeed / 2, kUnitSpeed}}, PS_PLUGIN_REALTIME_STAYS);
  test.Create("hog", {.cpus = {1}});
  test.Settle();
  CHECK(test.CpuOf(test.Create("urgent", {.policy = Fifo(1)})) == 1);
  CHECK(test.CpuOf(test.Create("second", {.policy = Fifo(1)})) == 0);
}

TEST_CASE("children inherit, and an exit is left to the first thread of the right process") {
  Probed test({.cpus = 2});
  const TaskId main = test.Create("main", {.nice = 7, .cpus = {1}});
  const TaskId thread = test.Fork(main, "thread", {.kind = PS_KIND_THREAD});
  const TaskId child = test.Fork(thread, "child");
  CHECK(test.core().task(child).view.nice == 7);
  CHECK_FALSE(test.core().task(child).MayRunOn(0));
  test.Log();
  test.Exit(child);
  test.Exit(main);
  test.Exit(thread);
  CHECK(test.Log() ==
        "child exited, child leaves to main, main exited, main leaves to nobody, "
        "thread exited, thread leaves to nobody, pick 1 exited");
}

}  // namespace
}  // namespace plugsched
