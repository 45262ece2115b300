// The bonuses that set zaphod, spa_svr and spa_ws apart.
#include "schedulers/zaphod/yardstick.h"
#include "tests/schedulers/spa/story.h"

namespace plugsched::spa {
namespace {

constexpr int64_t Ns(Duration duration) { return duration.count(); }

// Wakes a task whose sums close at 45 ms of sleep, 1.5 ms of CPU time and 13.5 ms of delay, on a
// CPU whose load has settled from above at `hogs`.
TaskId WakeDelayedTask(Story& story, int hogs) {
  const TaskId task = story.Create("task");
  const TaskId extra = story.Create("extra");
  story.Block(task);
  for (int hog = 0; hog < hogs; ++hog) story.Create("hog");
  story.RunFor(1s);
  story.Exit(extra);
  story.RunFor(1s);
  story[task].counted_until_ns = Ns(story.now() - 48ms);
  story[task].statistics = {.cpu_ns = Ns(1600us), .delay_ns = Ns(14400us)};
  story[task].interactive_bonus_parts = 1000;
  story.Wake(task);
  return task;
}

// The task has slept for this long in all, and wakes with this bonus. Returns its new one.
int64_t BonusAfterLongSleep(const std::string& plugin, Duration sleep, int64_t bonus_parts) {
  Story story(plugin);
  const TaskId task = story.Create("task");
  story.Block(task);
  story[task].interactive_bonus_parts = bonus_parts;
  story.RunFor(sleep);
  story.Wake(task);
  return story[task].interactive_bonus_parts;
}

TEST_CASE("zaphod: a wake-up, on CPUs of different loads") {
  struct Example {
    int hogs;
    int throughput_bonus;
    int pr;
  };
  for (const Example& example :
       {Example{1, 7, 26}, Example{2, 7, 26}, Example{9, 5, 28}, Example{10, 0, 33}}) {
    Story story("zaphod");
    const TaskId task = WakeDelayedTask(story, example.hogs);
    CHECK(story[task].statistics.sleep_ns == 45'000'000);
    CHECK(story[task].statistics.sleepiness == 16236015);
    CHECK(story[task].statistics.usage == 419430);
    CHECK(story[task].interactive_bonus_parts == 1005);
    CHECK(story[task].throughput_bonus == example.throughput_bonus);
    CHECK(Pr(story, task) == example.pr);
    CHECK(story.core().UsageEstimateOf(task) == 24'999);
  }
}

TEST_CASE("zaphod: two hogs both seem to wait too long") {
  struct SliceEnd {
    Time time;
    TaskId task;
    int64_t cpu_ns;
    int64_t delay_ns;
    Proportion usage;
    int pr;
  };
  Story story("zaphod");
  const TaskId a = story.Create("a");
  const TaskId b = story.Create("b");
  for (const SliceEnd& end : {SliceEnd{120ms, a, 112500000, 0, 16777216, 37},
                              SliceEnd{240ms, b, 112500000, 112500000, 8388608, 32},
                              SliceEnd{360ms, b, 217968750, 105468750, 11306384, 33},
                              SliceEnd{480ms, b, 316845703, 98876953, 12786863, 34},
                              SliceEnd{600ms, b, 409542846, 92697143, 13680688, 35}}) {
    RunThrough(story, end.time);
    const Task& task = story[end.task];
    CHECK(task.statistics.cpu_ns == end.cpu_ns);
    CHECK(task.statistics.delay_ns == end.delay_ns);
    CHECK(task.statistics.usage == end.usage);
    CHECK(task.base_priority - task.throughput_bonus == end.pr);
  }
  CHECK(Trace(story) ==
        Lines{"a from 0 ms at PR 37", "b from 120 ms at PR 37", "a from 600 ms at PR 34"});
}

TEST_CASE("zaphod: the interactive bonus takes hundreds of wake-ups, and stops a level short") {
  Story story("zaphod");
  const TaskId task = story.Create("sleeper");
  story.Nap(task);
  CHECK(story[task].statistics.sleep_ns == 44343750);
  CHECK(story[task].statistics.cpu_ns == 1031250);
  CHECK(story[task].statistics.sleepiness == 16395915);
  CHECK(story[task].statistics.usage == 381300);
  CHECK(story[task].interactive_bonus_parts == 9);
  story.Nap(task);
  CHECK(story[task].interactive_bonus_parts == 17);
  CHECK(story.NapsToReach(task, 36) == 16 - 2);
  CHECK(story.NapsToReach(task, 35) == 51 - 16);
  CHECK(story.NapsToReach(task, 34) == 90 - 51);
  CHECK(story.NapsToReach(task, 29) == 566 - 90);
  story.NapsToReach(task, 28);
  CHECK(story[task].interactive_bonus_parts == 2049);
}

TEST_CASE("zaphod: disks and pipes earn nothing, and hogging fades the bonus") {
  Story story("zaphod");
  const TaskId task = story.Create("task");
  story[task].interactive_bonus_parts = 1024;
  story.Nap(task, PS_SLEEP_DISK);
  story.Nap(task, PS_SLEEP_PIPE);
  CHECK(story[task].interactive_bonus_parts == 1024);
  story[task].statistics = {};
  story.RunFor(121ms);
  CHECK(story[task].interactive_bonus_parts == 1020);
}

TEST_CASE("zaphod: hours of sleep earn nothing, and days of it fade the bonus") {
  CHECK(BonusAfterLongSleep("zaphod", 4h, 1024) == 1020 + 9);
  CHECK(BonusAfterLongSleep("zaphod", 5h, 1024) == 1024);
  CHECK(BonusAfterLongSleep("zaphod", 35h, 1024) == 1020);
}

TEST_CASE("zaphod: entitlement ranks usage per share against the yardstick") {
  const auto task_using = [](Proportion usage, Proportion soft_cap = kOne) {
    Task task;
    task.shares = 100;
    task.statistics.usage = usage;
    task.soft_cap = soft_cap;
    return task;
  };
  zaphod::Yardstick yardstick(83886);
  CHECK(yardstick.Measure(task_using(0)) == 17);
  CHECK(yardstick.Measure(task_using(kOne / 4)) == 26);
  CHECK(yardstick.Measure(task_using(kOne / 2)) == 36);
  CHECK(yardstick.Measure(task_using(kOne / 2, kOne / 4)) == 47);
  CHECK(yardstick.Measure(task_using(kOne / 2, 0)) == 57);

  yardstick.Age(119, 120, nullptr);
  CHECK(yardstick.usage_per_share() == 83886);
  yardstick.Age(1, 120, nullptr);
  CHECK(yardstick.usage_per_share() == 83047);

  CHECK(yardstick.Measure(task_using(3 * kOne / 4)) == 36);
  CHECK(yardstick.usage_per_share() == 125829);
  const Task running = task_using(3 * kOne / 4);
  yardstick.Age(120, 120, &running);
  CHECK(yardstick.usage_per_share() == 125829);
}

TEST_CASE("zaphod: in entitlement mode a light task outranks a hog whatever its nice") {
  Story story("zaphod", {.tunables = {"zaphod_mode=eb"}});
  const TaskId hog = story.Create("hog");
  RunThrough(story, 120ms);
  CHECK(Pr(story, hog) == 36);
  CHECK(Pr(story, story.Create("light", {.nice = 19})) == 17);
}

TEST_CASE("spa_svr: the bonus is for the delay that the load does not explain") {
  for (const auto& [hogs, bonus] :
       {std::pair{1, 15}, std::pair{2, 15}, std::pair{9, 8}, std::pair{10, 0}}) {
    Story story("spa_svr");
    CHECK(story[WakeDelayedTask(story, hogs)].throughput_bonus == bonus);
  }
}

TEST_CASE("spa_svr: two hogs") {
  Story story("spa_svr");
  const TaskId a = story.Create("a");
  const TaskId b = story.Create("b");
  for (const auto& [task, pr] :
       {std::pair{a, 37}, std::pair{b, 32}, std::pair{b, 37}, std::pair{a, 32}, std::pair{a, 35}}) {
    CHECK(story.CpuOf(task) == 0);
    RunThrough(story, story.now() + 120ms);
    CHECK(story[task].base_priority - story[task].throughput_bonus == pr);
  }
}

TEST_CASE("spa_ws: an interactive task climbs to the largest bonus") {
  Story story("spa_ws");
  const TaskId task = story.Create("sleeper");
  CHECK(story[task].interactive_bonus_parts == 1280);
  story.Nap(task);
  CHECK(story[task].interactive_bonus_parts == 1302);
  story.Nap(task);
  CHECK(story[task].interactive_bonus_parts == 1323);
  CHECK(story.NapsToReach(task, 31) == 7 - 2);
  CHECK(story.NapsToReach(task, 21) == 464 - 7);
  story.NapsToReach(task, 20);
  CHECK(story[task].interactive_bonus_parts == 3969);
}

TEST_CASE("spa_ws: a hog sinks") {
  Story story("spa_ws");
  const TaskId hog = story.Create("hog");
  RunThrough(story, 120ms);
  CHECK(story[hog].interactive_bonus_parts == 1270);
  RunThrough(story, 240ms);
  CHECK(story[hog].interactive_bonus_parts == 1260);
  CHECK(Pr(story, hog) == 37);
}

TEST_CASE("spa_ws: a disk reader falls to the initial bonus, and an idle task rises to it") {
  Story story("spa_ws");
  const TaskId dd = story.Create("dd");
  story[dd].interactive_bonus_parts = 1300;
  story.Nap(dd, PS_SLEEP_DISK);
  CHECK(story[dd].interactive_bonus_parts == 1289);
  story.Nap(dd, PS_SLEEP_DISK);
  CHECK(story[dd].interactive_bonus_parts == 1280);

  CHECK(BonusAfterLongSleep("spa_ws", 5h, 1024) == 1016 + 32);
  CHECK(BonusAfterLongSleep("spa_ws", 5h, 1279) == 1280);
  CHECK(BonusAfterLongSleep("spa_ws", 5h, 2000) == 2000);
}

TEST_CASE("spa_ws: the fairness bonus needs room, and expects less delay for more shares") {
  CHECK(ErrorOf(TryRun("spa_ws", "task = [{name = 'a', do = ['run 1ms']}]",
                       {"max_fairness_bonus=2"})) == Has("17 or less"));

  // Nine hogs of equal shares explain 12 ms of the 13.5, and ten explain it all.
  const DriverOptions options{.tunables = {"max_fairness_bonus=7", "max_ia_bonus=9"}};
  Story nine("spa_ws", options);
  CHECK(nine[WakeDelayedTask(nine, 9)].throughput_bonus == 3);
  Story ten("spa_ws", options);
  const TaskId task = WakeDelayedTask(ten, 10);
  CHECK(ten[task].throughput_bonus == 0);

  // With more shares than all ten, no delay is expected: 7 * 13.5 / (13.5 + 1.5).
  ten.Block(task);
  ten.core().Renice(task, -10);
  ten.Wake(task);
  CHECK(ten[task].throughput_bonus == 6);
}

}  // namespace
}  // namespace plugsched::spa
