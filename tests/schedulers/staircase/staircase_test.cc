#include "schedulers/staircase/stairs.h"
#include "tests/schedulers/linux26/stories.h"

namespace plugsched::staircase {
namespace {

struct Story : Driver {
  explicit Story(const DriverOptions& options = {}) : Driver("staircase", options) {}
  Task& operator[](TaskId task) { return StateOf<Task>(task); }
};

TEST_CASE("steps and descents by nice") {
  std::vector<int64_t> steps;
  std::vector<int64_t> descents;
  for (const int nice : {-20, -10, -5, 0, 10, 19}) {
    steps.push_back(StairsFor(nice, false, 1000).step_ticks);
    descents.push_back(StairsFor(nice, false, 1000).descent_ticks);
  }
  CHECK(steps == std::vector<int64_t>{25, 15, 10, 5, 5, 5});
  CHECK(descents == std::vector<int64_t>{1000, 450, 250, 100, 50, 5});
}

TEST_CASE("where a sleep leaves a task") {
  struct Before {
    int nice = 0;
    int bonus = 0;
    Duration debt{};
    Duration stint{};
    Duration sleep{};
    ps_sleep_kind on = PS_SLEEP_TIMER;
  };
  struct After {
    int bonus = 0;
    Duration debt{};
    int descent_left = 100;
    int step_left = 5;
    int pr = 0;
  };
  for (const auto& [before, after] : std::vector<std::pair<Before, After>>{
           {{.stint = 2ms, .sleep = 17ms}, {.bonus = 1, .pr = 19}},
           {{.bonus = 8, .stint = 2ms, .sleep = 17ms}, {.bonus = 8, .pr = 12}},
           {{.bonus = 20, .stint = 100us, .sleep = 1s}, {.bonus = 20, .pr = 0}},
           {{.bonus = 3, .debt = 10ms, .stint = 4ms, .sleep = 2ms},
            {.bonus = 3, .debt = 12ms, .descent_left = 88, .step_left = 3, .pr = 19}},
           {{.bonus = 3, .debt = 10ms, .stint = 4ms, .sleep = 500ms, .on = PS_SLEEP_DISK},
            {.bonus = 3, .debt = 14ms, .descent_left = 86, .step_left = 1, .pr = 19}},
           {{.bonus = 3, .debt = 98ms, .stint = 4ms, .sleep = 1ms},
            {.bonus = 2, .debt = 1ms, .pr = 18}},
           {{.bonus = 3, .debt = 98ms, .stint = 4ms, .sleep = 500ms, .on = PS_SLEEP_PIPE},
            {.bonus = 2, .debt = 2ms, .pr = 18}},
           {{.bonus = 3, .debt = 98ms, .stint = 4ms, .sleep = 500ms}, {.bonus = 4, .pr = 16}},
           {{.debt = 95ms, .stint = 2ms, .sleep = 10ms, .on = PS_SLEEP_DISK},
            {.debt = 97ms, .descent_left = 3, .step_left = 3, .pr = 39}},
           {{.nice = 19, .stint = 1ms, .sleep = 100ms}, {.bonus = 1, .descent_left = 5, .pr = 38}},
           {{.nice = -20, .stint = 1ms, .sleep = 100ms},
            {.descent_left = 1000, .step_left = 25, .pr = 0}}}) {
    Story story;
    const TaskId task = story.Create("task", {.nice = before.nice});
    story.RunFor(before.stint);
    story.Block(task, before.on);
    story[task].bonus = before.bonus;
    story[task].debt_ns = before.debt.count();
    story.RunFor(before.sleep);
    story.Wake(task);
    CHECK(story[task].bonus == after.bonus);
    CHECK(Duration(story[task].debt_ns) == after.debt);
    CHECK(story[task].descent_left_ticks == after.descent_left);
    CHECK(story[task].step_left_ticks == after.step_left);
    CHECK(Pr(story, task) == after.pr);
  }
}

TEST_CASE("two hogs walk down the stairs side by side") {
  Story story;
  const TaskId x = story.Create("x");
  const TaskId y = story.Create("y", {.nice = 2});
  RunThrough(story, 25ms);
  CHECK(Trace(story) == Lines{"x from 0 ms at PR 19", "y from 10 ms at PR 21",
                              "x from 15 ms at PR 21", "y from 20 ms at PR 22",
                              "x from 25 ms at PR 22"});
  RunThrough(story, 185ms);
  CHECK(Trace(story).back() == "y from 180 ms at PR 38");
  CHECK(Pr(story, y) == 22);
  CHECK(Pr(story, x) == 38);
}

TEST_CASE("the first tick is free for a task that has run for less than one") {
  Story story;
  story.RunFor(500us);
  const TaskId task = story.Create("task");
  RunThrough(story, 1ms);
  CHECK(story[task].descent_left_ticks == 100);
  RunThrough(story, 2ms);
  CHECK(story[task].descent_left_ticks == 99);
}

TEST_CASE("a wake-up sees only the last step of a long burst") {
  Story story;
  const TaskId task = story.Create("task");
  story.RunFor(72ms);
  story.Sleep(task, 10ms, PS_SLEEP_DISK);
  RunThrough(story, 82ms);
  CHECK(Duration(story[task].debt_ns) == 2ms);
}

TEST_CASE("a child earns from its parent's stint, and the parent's next sleep earns nothing") {
  Story story;
  const TaskId parent = story.Create("parent");
  story.RunFor(2500us);
  story[parent].bonus = 10;
  const TaskId child = story.Fork(parent, "child");
  CHECK(story[child].bonus == 1);
  CHECK(story.Running() == "parent");
  story.Exit(child);

  story.RunFor(1ms);
  story.Sleep(parent, 100ms);
  RunThrough(story, 103500us);
  CHECK(story[parent].bonus == 10);
  story.Sleep(parent, 100ms);
  RunThrough(story, 203500us);
  CHECK(story[parent].bonus == 11);
}

TEST_CASE("a better new process runs at once, and a better new thread does not") {
  for (const ps_task_kind kind : {PS_KIND_PROCESS, PS_KIND_THREAD}) {
    Story story;
    const TaskId parent = story.Create("parent");
    story.RunFor(52500us);
    story.Fork(parent, "child", {.kind = kind});
    CHECK(story.Running() == (kind == PS_KIND_PROCESS ? "child" : "parent"));
  }
}

TEST_CASE("a task that yields waits at the bottom, and starts from the top when it is picked") {
  Story story;
  const TaskId task = story.Create("yielder");
  story.Create("hog");
  story.Settle();
  story.core().Yield(task);
  CHECK(story.Running() == "hog");
  CHECK(Pr(story, task) == 39);
  // The hog's first descent, with its bonus of one, ends above the bottom.
  RunThrough(story, 195ms);
  CHECK(Trace(story).back() == "yielder from 195 ms at PR 19");
}

TEST_CASE("a renice shows the static priority and limits the bonus") {
  Story story;
  story.Create("first");
  const TaskId task = story.Create("second");
  story[task].bonus = 20;
  story.Settle();
  story.core().Renice(task, -15);
  CHECK(story.Running() == "second");
  CHECK(Pr(story, task) == 5);
  CHECK(story[task].bonus == 5);
}

TEST_CASE("a light sleeper reaches PR 0, unless interactive is off") {
  const std::string workload = R"(
    duration = "5s"
    task = [{ name = "light", repeat = "forever", do = ["run 0.3ms", "sleep 47.3ms"] }])";
  CHECK(TaskNamed(Run("staircase", workload), "light").priority == 0);
  CHECK(TaskNamed(Run("staircase", workload, {"interactive=0"}), "light").priority == 20);
}

TEST_CASE("in compute mode steps are 100 ms, and only a kernel thread preempts in the first 10") {
  for (const ps_task_kind kind : {PS_KIND_PROCESS, PS_KIND_KERNEL}) {
    Story story({.tunables = {"compute=1"}});
    const TaskId better = story.Create("better", {.nice = -1, .kind = kind});
    story.Sleep(better, 3ms);
    story.Create("hog");
    RunThrough(story, 120ms);
    CHECK(story.Switches().at(1).time == (kind == PS_KIND_KERNEL ? 3ms : 10ms));
    CHECK(story.Switches().at(2).time - story.Switches().at(1).time == 101ms);
  }
}

TEST_CASE("a task that has just woken is cache-warm") {
  Story story({.machine = {.cpus = 2}});
  const TaskId sleeper = story.Create("sleeper", {.nice = 19});
  story.Sleep(sleeper, 99500us);
  for (int hog = 0; hog < 2; ++hog) story.Create("hog", {.nice = -1, .cpus = {0}});
  const TaskId leaver = story.Create("leaver", {.cpus = {1}});
  story.RunUntil(100500us);
  story.Exit(leaver);
  CHECK(story.Running(1) == "idle");
  CHECK(Explained(story, "sleeper: not pulled to CPU 1"));
  story.RunFor(4ms);
  CHECK(story.Running(1) == "sleeper");
}

TEST_CASE("the round-robin quantum is one step, whatever the nice") {
  CHECK(RoundRobinTurn("staircase", {}, -20) == 5ms);
  CHECK(RoundRobinTurn("staircase", {.tunables = {"compute=1"}}) == 100ms);
}

TEST_CASE("dd is treated as a hog") {
  CHECK(SlowDownOfDd("staircase", kHog) == WithinAQuarterOf(2.6));
  CHECK(SlowDownOfDd("staircase", kEncoder) == WithinAQuarterOf(2.0));
  CHECK(SlowDownOfDd("staircase", kFoolers) == WithinAQuarterOf(14));
}

TEST_CASE("busy sleepers starve a hog") { CHECK(HogPercentBesideBusySleepers("staircase") < 0.1); }

TEST_CASE("sixteen hogs on eight cores of two threads leave five CPUs idle, as in the original") {
  Driver driver("staircase", {.machine = {.cpus = 16, .cpus_per_core = 2}});
  for (int hog = 0; hog < 16; ++hog) driver.Create("hog");
  driver.RunFor(2s);
  int idle_cpus = 0;
  for (Cpu cpu = 0; cpu < 16; ++cpu) idle_cpus += driver.Running(cpu) == "idle" ? 1 : 0;
  CHECK(idle_cpus == 5);
}

}  // namespace
}  // namespace plugsched::staircase
