#include "schedulers/ingosched/credit.h"
#include "tests/schedulers/linux26/stories.h"

namespace plugsched::ingosched {
namespace {

struct Story : Driver {
  explicit Story(const DriverOptions& options = {}) : Driver("ingosched", options) {}

  Task& operator[](TaskId task) { return StateOf<Task>(task); }
  Duration CreditOf(TaskId task) { return Duration(StateOf<Task>(task).credit_ns); }

  TaskId CreateWithCredit(const std::string& name, Duration credit,
                          const TaskOptions& options = {}) {
    const TaskId task = Create(name, options);
    StateOf<Task>(task).credit_ns = credit.count();
    return task;
  }

  // A task that has just woken with a full stock of credit, at PR 15.
  TaskId CreateInteractive(const std::string& name) {
    const TaskId task = CreateWithCredit(name, 1s);
    Block(task);
    Wake(task);
    return task;
  }
};

TEST_CASE("slices, margins and thresholds by nice") {
  CHECK(SliceMs(-20) == 800);
  CHECK(SliceMs(-1) == 420);
  CHECK(SliceMs(0) == 100);
  CHECK(SliceMs(19) == 5);
  struct Band {
    int first_nice;
    int last_nice;
    int margin;
    Duration threshold;
  };
  for (const Band& band :
       {Band{-20, -20, -3, 299ms}, Band{-19, -16, -2, 399ms}, Band{-15, -12, -1, 499ms},
        Band{-11, -8, 0, 599ms}, Band{-7, -4, 1, 699ms}, Band{-3, 3, 2, 799ms},
        Band{4, 7, 3, 899ms}, Band{8, 11, 4, 999ms}, Band{12, 15, 5, 1099ms},
        Band{16, 19, 6, 1199ms}}) {
    for (int nice = band.first_nice; nice <= band.last_nice; ++nice) {
      CHECK(InteractiveMargin(nice) == band.margin);
      CHECK(Duration(ThresholdNs(nice)) == band.threshold);
      CHECK(IsInteractive(nice, PriorityOf(nice, kFullCreditNs)) == (nice < 16));
    }
  }
}

TEST_CASE("what a sleep earns") {
  struct Example {
    int nice = 0;
    Duration credit{};
    Duration sleep{};
    ps_sleep_kind on = PS_SLEEP_TIMER;
    ps_task_kind kind = PS_KIND_PROCESS;
    Duration new_credit{};
    int pr = 0;
  };
  for (const Example& example : std::vector<Example>{
           {.credit = 0ms, .sleep = 10ms, .new_credit = 100ms, .pr = 24},
           {.credit = 350ms, .sleep = 20ms, .new_credit = 490ms, .pr = 21},
           {.credit = 950ms, .sleep = 3ms, .new_credit = 953ms, .pr = 16},
           {.credit = 0ms, .sleep = 799ms, .new_credit = 1s, .pr = 15},
           {.credit = 0ms, .sleep = 800ms, .new_credit = 900ms, .pr = 16},
           {.credit = 1s, .sleep = 5s, .new_credit = 900ms, .pr = 16},
           {.sleep = 5s, .kind = PS_KIND_KERNEL, .new_credit = 1s, .pr = 15},
           {.credit = 600ms, .sleep = 10ms, .on = PS_SLEEP_DISK, .new_credit = 640ms, .pr = 19},
           {.credit = 600ms, .sleep = 100ms, .on = PS_SLEEP_DISK, .new_credit = 799ms, .pr = 18},
           {.credit = 850ms, .sleep = 100ms, .on = PS_SLEEP_DISK, .new_credit = 850ms, .pr = 17},
           {.sleep = 100ms, .on = PS_SLEEP_PIPE, .new_credit = 0ms, .pr = 25},
           {.nice = -20, .sleep = 300ms, .new_credit = 900ms, .pr = 0},
           {.nice = 19, .sleep = 5s, .new_credit = 1s, .pr = 34}}) {
    INFO("a sleep of ", example.sleep, " with ", example.credit, " of credit");
    Story story;
    const TaskId task = story.CreateWithCredit("task", example.credit,
                                               {.nice = example.nice, .kind = example.kind});
    story.Block(task, example.on);
    story.RunFor(example.sleep);
    story.Wake(task);
    CHECK(story.CreditOf(task) == example.new_credit);
    CHECK(Pr(story, task) == example.pr);
  }
}

TEST_CASE("the wait for the CPU counts as sleep: all of it after an interrupt, 30% after a task") {
  const auto credits = [](bool by_task, ps_sleep_kind kind) {
    Story story;
    const TaskId boss = story.Create("boss", {.nice = -20});
    const TaskId task = story.CreateWithCredit("task", 500ms);
    story.Block(task, kind);
    story.Wake(task, {by_task ? boss : TaskId::kNone});
    story.RunFor(16ms);
    story.Block(boss);
    story.Settle();
    const Duration when_picked = story.CreditOf(task);
    story.RunFor(30ms);
    story.Block(task);
    return std::vector{when_picked, story.CreditOf(task)};
  };
  CHECK(credits(false, PS_SLEEP_TIMER) == std::vector<Duration>{580ms, 574ms});
  CHECK(credits(true, PS_SLEEP_TIMER) == std::vector<Duration>{523750us, 517750us});
  CHECK(credits(false, PS_SLEEP_DISK) == std::vector<Duration>{500ms, 494ms});
}

TEST_CASE("two hogs take turns by the length of their slices") {
  Story story;
  story.Create("x");
  story.Create("y", {.nice = 10});
  RunThrough(story, 325ms);
  CHECK(Trace(story) == Lines{"x from 0 ms at PR 25", "y from 50 ms at PR 35",
                              "x from 75 ms at PR 25", "y from 175 ms at PR 35",
                              "x from 225 ms at PR 25", "y from 325 ms at PR 35"});
}

TEST_CASE("a thread takes half of its creator's slice, and hands nothing back to it") {
  Story story;
  const TaskId parent = story.CreateWithCredit("parent", 1s);
  RunThrough(story, 13ms);
  REQUIRE(story[parent].slice_left_ticks == 37);
  const TaskId child = story.Fork(parent, "child", {.kind = PS_KIND_THREAD});
  CHECK(story[child].slice_left_ticks == 19);
  CHECK(story.CreditOf(child) == 900ms);
  CHECK(Pr(story, child) == 16);
  CHECK(story[parent].slice_left_ticks == 18);
  CHECK(story.CreditOf(parent) == 1s);
  CHECK(story.Running() == "parent");

  story[child].slice_left_ticks = 12;
  story[child].credit_ns = Duration(200ms).count();
  story.Exit(child, parent);
  CHECK(story[parent].slice_left_ticks == 18);
  CHECK(story.CreditOf(parent) == 1s);
}

TEST_CASE("a reaped process hands back the rest of its first slice, and pulls down the credit") {
  Story story;
  const TaskId parent = story.CreateWithCredit("parent", 1s);
  RunThrough(story, 13ms);
  const TaskId child = story.Fork(parent, "child");
  story[child].slice_left_ticks = 12;
  story[child].credit_ns = Duration(200ms).count();
  story.Exit(child, parent);
  CHECK(story[parent].slice_left_ticks == 18 + 12);
  CHECK(story.CreditOf(parent) == 800ms);
}

TEST_CASE("an exiting thread hands back to the parent of its process, before it is charged") {
  Story story;
  const TaskId shell = story.CreateWithCredit("shell", 1s);
  const TaskId server = story.Fork(shell, "server");
  const TaskId pool = story.Fork(server, "pool", {.kind = PS_KIND_THREAD});
  const TaskId worker = story.Fork(pool, "worker", {.kind = PS_KIND_THREAD});
  for (const TaskId task : {shell, server, pool}) story.Block(task);
  // The three forks split 50 ticks into 25, 13 and 7, and the worker then uses 2.
  story.RunFor(2500us);
  story[worker].credit_ns = Duration(200ms).count();
  story.Exit(worker);
  CHECK(story[shell].slice_left_ticks == 25 + 5);
  CHECK(story.CreditOf(shell) == 800ms);
}

TEST_CASE("a thread whose process has lost its parent hands back to nobody") {
  Story story;
  const TaskId shell = story.CreateWithCredit("shell", 1s);
  const TaskId server = story.Fork(shell, "server");
  const TaskId worker = story.Fork(server, "worker", {.kind = PS_KIND_THREAD});
  story.Exit(shell);
  story.Exit(worker, server);
  CHECK(story[server].slice_left_ticks == 12);
  CHECK(story.CreditOf(server) == 900ms);
}

TEST_CASE("a child hands back no slice from another CPU, or after its first has run out") {
  Story story({.machine = {.cpus = 2}});
  const TaskId parent = story.Create("parent", {.cpus = {0}});
  story.Settle();
  story.Exit(story.Fork(parent, "far", {.cpus = {1}}), parent);
  CHECK(story[parent].slice_left_ticks == 25);

  const TaskId child = story.Fork(parent, "old");
  RunThrough(story, 13ms);
  story.Exit(child, parent);
  CHECK(story[parent].slice_left_ticks == 12);
}

TEST_CASE("a new process runs ahead of its parent, at the parent's priority") {
  Story story;
  const TaskId parent = story.CreateInteractive("parent");
  story.Settle();
  const TaskId child = story.Fork(parent, "child");
  CHECK(story.Running() == "child");
  CHECK(Pr(story, child) == 15);
}

TEST_CASE("a parent that gives away its last tick expires, and its new process with it") {
  Story story;
  const TaskId parent = story.Create("parent");
  story.Create("other");
  RunThrough(story, 49ms);
  story.Fork(parent, "child");
  CHECK(story.core().DumpPlugin() == "CPU 0: other:25 | expired child:25 parent:25\n");
  CHECK(story[parent].slice_left_ticks == 100);
}

TEST_CASE("interactive equals take turns in pieces of 10 ms for each CPU") {
  for (const int cpus : {1, 2}) {
    Story story({.machine = {.cpus = cpus}});
    for (const char* name : {"a", "b"}) {
      const TaskId task = story.CreateWithCredit(name, 1s, {.cpus = {0}});
      story[task].slice_left_ticks = 100;
      story.Block(task);
      story.Wake(task);
    }
    story.RunFor(30ms);
    CHECK(story.Switches().at(1).time == cpus * 10ms);
  }
}

TEST_CASE("an interactive task stays active until the expired set has waited a second a task") {
  Story story;
  const TaskId hog = story.Create("hog");
  story.Settle();
  story.core().Yield(hog);
  const TaskId task = story.CreateInteractive("interactive");
  while (!Explained(story, "the expired set is starving")) {
    story.RunFor(1ms);
    story[task].credit_ns = kFullCreditNs;
    story.Settle();
  }
  // Its slices end at 50, 150, ... ms, and the first of them starts the count.
  CHECK(story.now() == 2150ms);
  // Both are now in the active set, where nothing protects the hog.
  CHECK(story.Running() == "interactive");
}

TEST_CASE("an interactive task expires behind one of lower nice") {
  Story story;
  story.Create("hog", {.nice = -1});
  story.Create("filler", {.nice = 19});
  RunThrough(story, 210ms);
  story.CreateInteractive("interactive");
  RunThrough(story, 260ms);
  CHECK(Explained(story, "interactive: expired at PR 16: the expired set is starving"));
}

TEST_CASE("a task that yields waits for the next round, even behind a worse one") {
  Story story;
  const TaskId task = story.Create("yielder");
  story.Create("worse", {.nice = 10});
  RunThrough(story, 10ms);
  story.core().Yield(task);
  RunThrough(story, 75ms);
  CHECK(Trace(story) == Lines{"yielder from 0 ms at PR 25", "worse from 10 ms at PR 35",
                              "yielder from 35 ms at PR 25", "worse from 75 ms at PR 35"});
}

TEST_CASE("a renice shows the static priority until the slice ends") {
  Story story;
  story.Create("first");
  const TaskId second = story.Create("second");
  RunThrough(story, 10ms);
  story.core().Renice(second, 2);
  CHECK(story.Running() == "second");
  CHECK(Pr(story, second) == 22);
  RunThrough(story, 60ms);
  CHECK(Pr(story, second) == 27);
}

TEST_CASE("a task comes back from the real-time class at its static priority") {
  Story story;
  const TaskId task = story.Create("task");
  story.core().SetPolicy(task, {PS_POLICY_FIFO, 1});
  story.RunFor(1s);
  story.core().SetPolicy(task, {});
  CHECK(story.Running() == "task");
  CHECK(Pr(story, task) == 20);
}

TEST_CASE("a waiting task that is forced to another CPU is credited as if it had slept") {
  Story story({.machine = {.cpus = 2}});
  story.Create("hog", {.cpus = {0}});
  const TaskId task = story.Create("task", {.cpus = {0}});
  story.RunFor(30ms);
  story.Pin(task, {1});
  CHECK(story.CreditOf(task) == 300ms);
}

TEST_CASE("the round-robin quantum is the slice for the task's nice, in whole ticks") {
  CHECK(RoundRobinTurn("ingosched") == 100ms);
  CHECK(RoundRobinTurn("ingosched", {}, -20) == 800ms);
  CHECK(RoundRobinTurn("ingosched", {.hz = 100}, 19) == 10ms);
}

TEST_CASE("tasks that nap on a timer are rated interactive, and hold up dd") {
  CHECK(SlowDownOfDd("ingosched", kHog) == WithinAQuarterOf(1));
  CHECK(SlowDownOfDd("ingosched", kEncoder) == WithinAQuarterOf(7.5));
  CHECK(SlowDownOfDd("ingosched", kFoolers) == WithinAQuarterOf(22));

  const RunResult result = RunBesideDd("ingosched", kEncoder);
  CHECK(TaskNamed(result, "encoder").priority == 16);
  CHECK(TaskNamed(result, "dd").priority == 18);
}

TEST_CASE("busy sleepers leave a hog under 1%") {
  CHECK(HogPercentBesideBusySleepers("ingosched") < 1);
}

TEST_CASE("a disk reader is told why it is held back") {
  Story story;
  const TaskId dd = story.Create("dd");
  story.Sleep(dd, 200ms, PS_SLEEP_DISK);
  RunThrough(story, 200ms);
  CHECK(Explained(story, "dd: held at PR 18: disk sleep earns at most 799 ms of credit"));
}

}  // namespace
}  // namespace plugsched::ingosched
