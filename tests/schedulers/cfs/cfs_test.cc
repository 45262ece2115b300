// CFS's own rules. The two traces are the output of Linux 6.1.195's functions; the other figures
// are worked from the rules.
#include "schedulers/cfs/cfs.h"

#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

constexpr Policy kBatch{PS_POLICY_BATCH};
constexpr Policy kIdle{PS_POLICY_IDLE};

struct Story : Driver {
  explicit Story(const DriverOptions& options = {}) : Driver("cfs", options) {}

  cfs::Queue& queue(Cpu cpu = 0) { return Instance<cfs::Cfs>().queue(cpu); }
  cfs::Task& State(TaskId task) { return StateOf<cfs::Task>(task); }
  int64_t Vruntime(TaskId task) { return State(task).vruntime.ns(); }
  int64_t Slice(TaskId task) { return queue().SliceNs(State(task)); }

  TaskId Sleeper(const std::string& name, const TaskOptions& options = {}) {
    const TaskId task = Create(name, options);
    Block(task);
    return task;
  }
  void WakeWith(TaskId task, int64_t vruntime) {
    State(task).vruntime = fair::VirtualTime(vruntime);
    Wake(task);
  }

  // Who runs, two tasks' vruntimes, and the floor.
  std::string At(Time time, TaskId one, TaskId other) {
    RunUntil(time);
    const std::string running = Running();
    return sdk::Text(running, " ", Vruntime(one), " ", Vruntime(other), " ", queue().floor().ns());
  }

  int64_t Tunable(const std::string& name) {
    for (const plugsched::Tunable& tunable : core().plugin().tunables()) {
      if (tunable.name == name) return tunable.value;
    }
    return -1;
  }
};

// A hog that has run alone until its vruntime, and so the floor, is 20 ms; and a sleeper.
struct HogAndSleeper : Story {
  explicit HogAndSleeper(const TaskOptions& options = {}) : sleeper(Sleeper("sleeper", options)) {
    RunFor(20ms - 5'999'998ns);
  }

  TaskId hog = Create("hog");
  TaskId sleeper;
};

TEST_CASE("slices divide the period by weight, down to the minimum") {
  const auto last_slice = [](const std::vector<int>& nices, int cpus = 1) {
    Story story({.machine = {.cpus = cpus}});
    TaskId last = TaskId::kNone;
    for (const int nice : nices) last = story.Create("task", {.nice = nice, .cpus = {0}});
    return story.Slice(last);
  };
  CHECK(last_slice({0, 0}) == 2'999'998);
  CHECK(last_slice({5, 0}) == 4'520'971);
  CHECK(last_slice({0, 5}) == 1'479'028);
  CHECK(last_slice({0, 19}) == 750'000);
  CHECK(last_slice(std::vector(10, 0)) == 750'000);
  CHECK(last_slice({0, 0}, 8) == 11'999'994);
}

TEST_CASE("an idle-policy task has its own least slice, except among its own kind") {
  Story story({.tunables = {"idle_min_granularity_ns=4ms"}});
  const TaskId idle = story.Create("idle", {.policy = kIdle});
  story.Create("idle", {.policy = kIdle});
  CHECK(story.Slice(idle) == 2'999'999);
  story.Create("hog");
  CHECK(story.Slice(idle) == 4'000'000);
}

TEST_CASE("a hog at nice 0 against one at nice 5") {
  Story story;
  const TaskId a = story.Create("A");
  const TaskId b = story.Create("B", {.nice = 5});
  CHECK(story.At(0ms, a, b) == "B 5999998 4520969 0");
  CHECK(story.At(1ms, a, b) == "A 5999998 7577685 5999998");
  CHECK(story.At(6ms, a, b) == "B 10999998 7577685 7577685");
  CHECK(story.At(8ms, a, b) == "A 10999998 13691117 10999998");
  CHECK(story.At(13ms, a, b) == "B 15999998 13691117 13691117");
  CHECK(story.At(15ms, a, b) == "A 15999998 19804549 15999998");
  CHECK(story.Switches().size() == 6);
}

TEST_CASE("a sleeper returns with full credit, and preempts a hog") {
  Story story;
  const TaskId hog = story.Create("H");
  const TaskId app = story.Create("P");
  CHECK(story.At(0ms, hog, app) == "P 5999998 2999998 0");
  story.RunUntil(1500us);
  story.Sleep(app, 10200us);
  CHECK(story.At(1500us, hog, app) == "H 5999998 4499998 5999998");
  CHECK(story.At(11700us, hog, app) == "P 16199998 13199998 16199998");
  story.RunUntil(13200us);
  story.Block(app);
  CHECK(story.At(13200us, hog, app) == "H 16199998 14699998 16199998");
}

TEST_CASE("a woken task preempts only if it is behind by more than the wake-up granularity") {
  const auto after_waking = [](int64_t vruntime, const TaskOptions& options = {}) {
    HogAndSleeper story(options);
    story.WakeWith(story.sleeper, vruntime);
    CHECK(story.Vruntime(story.hog) == 20'000'000);
    const std::string running = story.Running();
    return sdk::Text(running, " ", story.Vruntime(story.sleeper));
  };
  CHECK(after_waking(19'000'000) == "hog 19000000");
  CHECK(after_waking(18'999'999) == "sleeper 18999999");
  CHECK(after_waking(0, {.nice = 5}) == "hog 17000000");
  CHECK(after_waking(0, {.policy = kBatch}) == "hog 17000000");
  CHECK(after_waking(0, {.policy = kIdle}) == "hog 19625000");
}

TEST_CASE("even a batch task preempts one of the idle policy") {
  Story story;
  const TaskId batch = story.Sleeper("batch", {.policy = kBatch});
  story.Create("idle", {.policy = kIdle});
  story.RunFor(100us);
  story.Wake(batch);
  CHECK(story.Running() == "batch");
}

TEST_CASE("buddies are favoured while they are close to the first task") {
  const auto pick = [](int next, int last, int skip) {
    Story story;
    const std::vector<TaskId> tasks{story.Sleeper("X"), story.Sleeper("Y"), story.Sleeper("Z")};
    story.WakeWith(tasks[0], 0);
    story.WakeWith(tasks[1], 1'000'000);
    story.WakeWith(tasks[2], 1'000'001);
    const auto state = [&](int name) {
      return name != 0 ? &story.State(tasks[name - 'X']) : nullptr;
    };
    story.queue().buddies() = {state(next), state(last), state(skip)};
    return story.Running();
  };
  CHECK(pick('Y', 0, 0) == "Y");
  CHECK(pick('Z', 0, 0) == "X");
  CHECK(pick('Z', 'Y', 0) == "Y");
  CHECK(pick(0, 0, 'X') == "Y");
}

TEST_CASE("in a crowd of eight, the task that a wake-up preempts becomes the last buddy") {
  for (const int crowd : {7, 8}) {
    HogAndSleeper story;
    for (int count = 2; count < crowd; ++count) story.Create("other", {.policy = kBatch});
    story.Wake(story.sleeper);
    CHECK(story.queue().buddies().next == &story.State(story.sleeper));
    CHECK(story.queue().buddies().last == (crowd == 8 ? &story.State(story.hog) : nullptr));
  }
}

TEST_CASE("a child starts one slice above the floor, and its parent runs on") {
  HogAndSleeper story;
  const TaskId child = story.Fork(story.hog, "child");
  CHECK(story.Running() == "hog");
  CHECK(story.Vruntime(child) == 22'999'998);
}

TEST_CASE("a child never starts below its running parent") {
  Story story;
  story.Create("waiting");
  const TaskId parent = story.Create("parent", {.nice = 19});
  story.RunFor(10ms);
  while (story.Running() != "parent") story.RunFor(1ms);
  story.RunFor(500us);  // 34 ms of virtual time
  const TaskId child = story.Fork(parent, "child", {.nice = 0});
  CHECK(story.Vruntime(child) == story.Vruntime(parent));
}

TEST_CASE("with sched_child_runs_first, parent and child change places") {
  Story story({.tunables = {"sched_child_runs_first=1"}});
  const TaskId parent = story.Create("parent");
  story.RunFor(1ms);
  const TaskId child = story.Fork(parent, "child");
  CHECK(story.At(1ms, parent, child) == "child 9999996 6999998 6999998");
}

TEST_CASE("when the task at the floor exits, the floor rises to the next") {
  HogAndSleeper story;
  story.Fork(story.hog, "child");
  story.Exit(story.hog);
  CHECK(story.Running() == "child");
  CHECK(story.queue().floor().ns() == 22'999'998);
}

TEST_CASE("a yield gives way only to a task that is close behind") {
  for (const int64_t gap : {1'000'000, 1'000'001}) {
    HogAndSleeper story;
    story.WakeWith(story.sleeper, 20'000'000 + gap);
    story.core().Yield(story.hog);
    CHECK(story.Running() == (gap == 1'000'000 ? "sleeper" : "hog"));
    CHECK(story.Vruntime(story.hog) == 20'000'000);
  }
}

TEST_CASE("a waiting task that is reniced keeps its vruntime, and may now preempt") {
  HogAndSleeper story({.nice = 5});
  story.Wake(story.sleeper);
  CHECK(story.Running() == "hog");
  story.core().Renice(story.sleeper, 0);
  CHECK(story.Running() == "sleeper");
  CHECK(story.Vruntime(story.sleeper) == 17'000'000);
}

TEST_CASE("a running task gives way if its nice goes up, but not down") {
  for (const int nice : {1, -1}) {
    HogAndSleeper story;
    story.WakeWith(story.sleeper, 19'500'000);
    story.core().Renice(story.hog, nice);
    CHECK(story.Running() == (nice > 0 ? "sleeper" : "hog"));
    CHECK(story.core().PriorityOf(story.hog) == 20 + nice);
  }
}

TEST_CASE("a change of policy lifts a task along with the floor, and causes no pick") {
  HogAndSleeper story;
  story.Fork(story.hog, "child");
  story.core().SetPolicy(story.hog, kBatch);
  CHECK(story.Running() == "hog");
  CHECK(story.Vruntime(story.hog) == 22'999'998);
}

TEST_CASE("a task keeps its distance from the floor when it changes CPU") {
  Story story({.machine = {.cpus = 2}, .tunables = {"tunable_scaling=0"}});
  story.Create("left", {.cpus = {0}});
  story.Create("right", {.nice = 5, .cpus = {1}});
  story.RunFor(10ms);
  const TaskId mover = story.Create("mover", {.cpus = {0}});
  const auto above = [&](Cpu cpu) {
    return story.State(mover).vruntime - story.queue(cpu).floor();
  };
  story.Pin(mover, {1});
  CHECK(above(1) == 2'999'998);
  story.Block(mover);
  story.Pin(mover, {0});
  story.Wake(mover);
  CHECK(above(0) == 2'999'998);
}

TEST_CASE("the idle policy is a weight of 3, not a lower class") {
  const RunResult result = Run("cfs", R"(
    duration = "60s"
    task = [{ name = "hog", do = ["run forever"] },
            { name = "idle", policy = "idle", do = ["run forever"] }])");
  CHECK(CpuPercent(result, "idle") == Near(100.0 * 3 / 1027, 0.01));
}

TEST_CASE("defaults are scaled for the machine, and a given value is not") {
  const auto latency = [](int cpus, const std::vector<std::string>& tunables = {}) {
    return Story({.machine = {.cpus = cpus}, .tunables = tunables}).Tunable("latency_ns");
  };
  CHECK(latency(1) == 6'000'000);
  CHECK(latency(3) == 12'000'000);
  CHECK(latency(64) == 24'000'000);
  CHECK(latency(64, {"tunable_scaling=0"}) == 6'000'000);
  CHECK(latency(64, {"tunable_scaling=2"}) == 48'000'000);
  CHECK(latency(64, {"latency_ns=5ms", "tunable_scaling=2"}) == 5'000'000);
}

TEST_CASE("the crowd threshold follows the lengths only when tunable_scaling is written") {
  const auto slice_of_nine = [](const std::vector<std::string>& tunables) {
    Story story({.tunables = tunables});
    for (int count = 1; count < 9; ++count) story.Create("other");
    return static_cast<double>(story.Slice(story.Create("ninth")));
  };
  CHECK(slice_of_nine({"latency_ns=18ms"}) == 750'000);
  CHECK(slice_of_nine({"latency_ns=18ms", "tunable_scaling=1"}) == Near(2'000'000, 10));
}

TEST_CASE("a task that must wait is told why, and the dump shows the queue") {
  HogAndSleeper story;
  story.WakeWith(story.sleeper, 19'000'000);
  CHECK(story.Reasons().back() == Has("sleeper: waits behind hog: its vruntime is not a wake-up "
                                      "granularity below that task's, but 1000000 ns below"));
  CHECK(story.core().DumpPlugin() == Has("CPU 0: min_vruntime 20000000\n  hog (running)"));
}

}  // namespace
}  // namespace plugsched
