#include "schedulers/nicksched/history.h"
#include "tests/schedulers/linux26/stories.h"

namespace plugsched::nicksched {
namespace {

struct Story : Driver {
  explicit Story(const DriverOptions& options = {}) : Driver("nicksched", options) {}
  Task& operator[](TaskId task) { return StateOf<Task>(task); }
};

TEST_CASE("slices shrink with the distance from the best nice that has expired") {
  const auto slices_ms = [](int best_expired_nice) {
    std::vector<int64_t> slices;
    for (const int nice : {-20, -10, -5, 0, 1, 5, 10, 19}) {
      slices.push_back(SliceMs(nice, best_expired_nice, 300));
    }
    return slices;
  };
  CHECK(slices_ms(19) == std::vector<int64_t>{93, 196, 248, 300, 310, 351, 403, 496});
  CHECK(slices_ms(0) == std::vector<int64_t>{93, 196, 248, 300, 174, 49, 21, 9});
  CHECK(slices_ms(-20) == std::vector<int64_t>{93, 10, 6, 5, 4, 4, 3, 2});
}

TEST_CASE("what a run or a sleep does to a history") {
  struct Example {
    int nice = 0;
    History from;
    int run_ms = 0;
    int sleep_ms = 0;
    History to;
    int share = 0;
    int pr = 0;
  };
  const History hog(262144, 0);
  const History half(200000, 100000);
  for (const Example& example : std::vector<Example>{
           {.from = {32768, 0}, .sleep_ms = 100, .to = {47468, 16800}, .share = 362, .pr = 33},
           {.from = {32768, 0}, .run_ms = 10, .to = {41728, 0}, .share = 0, .pr = 40},
           {.from = half, .run_ms = 10, .to = {202428, 96094}, .share = 486, .pr = 31},
           {.from = half, .run_ms = 300, .to = hog, .share = 0, .pr = 40},
           {.from = hog, .sleep_ms = 1, .to = {262144, 168}, .share = 0, .pr = 40},
           {.from = hog, .sleep_ms = 512, .to = {262144, 86016}, .share = 335, .pr = 33},
           {.nice = -20,
            .from = hog,
            .sleep_ms = 999,
            .to = {262144, 45056},
            .share = 175,
            .pr = 17},
           {.nice = 19,
            .from = hog,
            .sleep_ms = 999,
            .to = {262144, 124928},
            .share = 487,
            .pr = 49}}) {
    History history = example.from;
    history.AddRun(example.run_ms * kUnitsPerMs);
    history.AddSleep(example.sleep_ms * kUnitsPerMs, example.nice);
    CHECK(history.total_units() == example.to.total_units());
    CHECK(history.sleep_units() == example.to.sleep_units());
    CHECK(history.SleepShare() == example.share);
    CHECK(PriorityOf(example.nice, history) == example.pr);
  }
}

TEST_CASE("every kind of sleep counts alike, at any tick rate") {
  for (const ps_sleep_kind kind : {PS_SLEEP_TIMER, PS_SLEEP_DISK, PS_SLEEP_PIPE}) {
    for (const int hz : {100, 1000}) {
      Story story({.hz = hz});
      const TaskId task = story.Create("task");
      story.Sleep(task, 100ms, kind);
      RunThrough(story, 100ms);
      CHECK(story[task].history.sleep_units() == 16800);
      CHECK(Pr(story, task) == 33);
    }
  }
}

TEST_CASE("an overrun lengthens the next slice") {
  Story story;
  story.Create("x");
  const TaskId y = story.Create("y", {.nice = 5});
  RunThrough(story, 11ms);
  CHECK(story[y].extra_ticks == 293);
  RunThrough(story, 653ms);
  CHECK(story[y].extra_ticks == 0);
  CHECK(Trace(story) == Lines{"x from 0 ms at PR 40", "y from 10 ms at PR 45",
                              "x from 11 ms at PR 40", "y from 311 ms at PR 45",
                              "x from 653 ms at PR 40"});
}

TEST_CASE("a slice shrinks while it is in use") {
  Story story;
  story.Create("x");
  const TaskId y = story.Create("y", {.nice = 5});
  story[y].used_ticks = 100;
  RunThrough(story, 11ms);
  CHECK(story[y].extra_ticks == 52);
  RunThrough(story, 412ms);
  CHECK(Trace(story).back() == "x from 412 ms at PR 40");
}

TEST_CASE("a child borrows some of its parent's sleep and slice") {
  Story story;
  const TaskId parent = story.Create("parent");
  story.Settle();
  story[parent].history = {200000, 100000};
  story[parent].used_ticks = 40;
  const TaskId child = story.Fork(parent, "child", {.kind = PS_KIND_THREAD});
  CHECK(story[child].history.total_units() == 32768);
  CHECK(story[child].history.sleep_units() == 12288);
  CHECK(story[child].used_ticks == 290);
  CHECK(Pr(story, child) == 33);
  CHECK(story[parent].history.sleep_units() == 87712);
  CHECK(story[parent].used_ticks == 50);
  CHECK(story.Running() == "child");  // even a thread takes the preemption test
}

TEST_CASE("a new process runs first, and a parent that has lent all of its slice expires") {
  Story story;
  const TaskId parent = story.Create("parent");
  story.Create("other");
  story.Settle();
  story.Fork(parent, "first");
  story.Fork(parent, "second");
  CHECK(story.Running() == "first");
  CHECK(story.core().DumpPlugin() == "CPU 0: first:40 other:40 | expired second:40 parent:40\n");
}

TEST_CASE("a parent that lends the last of its slice while it is waiting still expires") {
  Story story;
  story.Create("other");
  const TaskId parent = story.Create("parent");
  story.Settle();
  story.Fork(parent, "child", {.kind = PS_KIND_THREAD});
  RunThrough(story, 11ms);  // the other's 10 ms, and one tick
  CHECK(story.core().DumpPlugin() == "CPU 0: child:40 | expired other:40 parent:40\n");
}

TEST_CASE("a task that sleeps within a round keeps its slice, and one that misses it starts anew") {
  Story story;
  const TaskId task = story.Create("task");
  story.Create("hog");
  RunThrough(story, 4ms);
  story.Sleep(task, 5ms);
  RunThrough(story, 9ms);
  CHECK(story[task].used_ticks == 294);
  story.Sleep(task, 50ms);
  RunThrough(story, 59ms);
  CHECK(story[task].used_ticks == 0);
}

TEST_CASE("a task that blocks with its slice spent wakes in the expired set") {
  Story story;
  const TaskId parent = story.Create("parent");
  story.Settle();
  story.Fork(parent, "child", {.kind = PS_KIND_THREAD});
  story.Sleep(parent, 5ms);
  RunThrough(story, 5ms);
  CHECK(story.core().DumpPlugin() == "CPU 0: child:40 | expired parent:40\n");
}

TEST_CASE("a task that is forced to another CPU keeps its place in the round") {
  Story story({.machine = {.cpus = 2}});
  story.Create("hog", {.cpus = {1}});
  story.RunFor(1s);
  const TaskId task = story.Create("task", {.cpus = {0}});
  RunThrough(story, 1003ms);
  story.Pin(task, {1});
  story.Settle();
  CHECK(story[task].used_ticks == 290 + 3);
}

TEST_CASE("a task that yields gives up its slice") {
  Story story;
  const TaskId task = story.Create("yielder");
  story.Create("other");
  RunThrough(story, 2ms);
  story.core().Yield(task);
  RunThrough(story, 312ms);
  CHECK(Trace(story) == Lines{"yielder from 0 ms at PR 40", "other from 2 ms at PR 40",
                              "yielder from 12 ms at PR 40", "other from 312 ms at PR 40"});
}

TEST_CASE("a renice ranks the task at once") {
  Story story;
  const TaskId first = story.Create("first");
  story.Create("second");
  story.Settle();
  story.core().Renice(first, 19);
  CHECK(Pr(story, first) == 58);
  CHECK(story.Running() == "second");
}

TEST_CASE("base_timeslice scales the slices but not the round-robin quantum") {
  Story story({.tunables = {"base_timeslice=40"}});
  story.Create("a");
  story.Create("b");
  RunThrough(story, 60ms);
  CHECK(Trace(story).back() == "b from 60 ms at PR 40");
  CHECK(RoundRobinTurn("nicksched", {.tunables = {"base_timeslice=40"}}) == 50ms);
}

TEST_CASE("nothing that fools ingosched holds up dd") {
  for (const char* tasks : {kHog, kEncoder, kFoolers}) {
    CHECK(SlowDownOfDd("nicksched", tasks) == WithinAQuarterOf(1));
  }
}

}  // namespace
}  // namespace plugsched::nicksched
