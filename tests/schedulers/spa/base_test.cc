// What the four SPA schedulers share.
#include "schedulers/spa/caps.h"
#include "tests/schedulers/spa/story.h"

namespace plugsched::spa {
namespace {

TEST_CASE("proportions round down") {
  CHECK(FromPerMille(900) == 15099494);
  CHECK(FromPerMille(990) == 16609443);
  CHECK(Ratio(1, 3) == 5592405);
  CHECK(Ratio(0, 0) == kOne);
  CHECK(Ratio(uint64_t{1} << 55, uint64_t{1} << 57) == kOne / 4);
  CHECK(Root(kOne / 4) == kOne / 2);
  CHECK(Root(kOne / 2) == 11863283);
  CHECK(Root(kOne) == kOne);
  CHECK(Spread(kOne, 7) == 7);
  CHECK(Spread(kOne / 2, 7) == 3);
  CHECK(Spread(kOne / 2, 19) == 9);
}

TEST_CASE("shares by nice") {
  std::vector<int> shares;
  for (const int nice : {-20, -10, -5, -1, 0, 1, 5, 10, 19}) shares.push_back(SharesOf(nice));
  CHECK(shares == std::vector{10000, 2575, 718, 124, 100, 95, 74, 48, 1});
}

TEST_CASE("a load average falls short from below, and is exact from above") {
  CHECK(FastLoad::After(4, 0, 2) == 5);
  CHECK(FastLoad::After(1000, 0, 2) == 17);
  CHECK(FastLoad::After(1000, 99, 2) == 32);
  CHECK(SlowLoad::After(4, 0, 2) == 13);
  CHECK(SlowLoad::After(1000, 0, 2) == 193);
  CHECK(SlowLoad::After(1'000'000'000'000, 999, 0) == 0);
}

TEST_CASE("promotion carries a worse task forward") {
  Story story("spa_no_frills");
  story.Create("a");
  story.Create("b", {.nice = 2});
  RunThrough(story, 1080ms);
  CHECK(Trace(story) == Lines{"a from 0 ms at PR 20", "b from 480 ms at PR 20",
                              "a from 600 ms at PR 19", "b from 960 ms at PR 20",
                              "a from 1080 ms at PR 19"});
}

TEST_CASE("a waiting task shows its promotions only once it runs") {
  Story story("spa_no_frills");
  const TaskId a = story.Create("a");
  const TaskId b = story.Create("b", {.nice = 5});
  RunThrough(story, 180ms);
  CHECK(Pr(story, a) == 19);
  CHECK(Pr(story, b) == 25);
  CHECK(story.core().DumpPlugin() == "CPU 0: a:19 b:24\n");
}

TEST_CASE("the promotion timer starts when a second task arrives") {
  Story story("spa_no_frills");
  const TaskId a = story.Create("a");
  RunThrough(story, 1010ms);
  story.Create("b", {.nice = 5});
  RunThrough(story, 1189ms);
  CHECK(Pr(story, a) == 20);
  RunThrough(story, 1190ms);
  CHECK(Pr(story, a) == 19);
}

TEST_CASE("promotion stops at the floor, so a floor below the running task lets others starve") {
  Story story("spa_no_frills", {.tunables = {"promotion_floor=122"}});
  story.Create("a");
  story.Create("b", {.nice = 5});
  story.RunFor(10s);
  CHECK(story.core().DumpPlugin() == "CPU 0: a:20 b:22\n");
}

TEST_CASE("scaled promotion waits an interval for each other task") {
  Story story("spa_no_frills", {.tunables = {"promotion_scaled=1"}});
  story.Create("a");
  for (const char* name : {"b", "c", "d"}) story.Create(name, {.nice = 5});
  RunThrough(story, 539ms);
  CHECK(story.core().DumpPlugin() == Has("b:25"));
  RunThrough(story, 540ms);
  CHECK(story.core().DumpPlugin() == Has("b:24"));
}

TEST_CASE("a task that moves to another CPU loses its promotions") {
  Story story("spa_no_frills", {.machine = {.cpus = 2}});
  story.Create("a", {.cpus = {0}});
  story.Create("a", {.cpus = {0}});
  const TaskId b = story.Create("b", {.nice = 9, .cpus = {0}});
  const TaskId leaver = story.Create("leaver", {.cpus = {1}});
  story.RunFor(400500us);
  story.Pin(b, {0, 1});
  story.Exit(leaver);
  CHECK(story.Running(1) == "b");
  CHECK(Pr(story, b) == 29);
}

TEST_CASE("a sleeper does not preempt its equal, and always wakes with a whole slice") {
  Story story("spa_no_frills");
  const TaskId sleeper = story.Create("sleeper");
  story.Create("hog");
  RunThrough(story, 100ms);
  story.Sleep(sleeper, 10ms);
  RunThrough(story, 340ms);
  CHECK(Trace(story) == Lines{"sleeper from 0 ms at PR 20", "hog from 100 ms at PR 20",
                              "sleeper from 220 ms at PR 20", "hog from 340 ms at PR 19"});
}

TEST_CASE("a new process runs ahead of its parent, a thread waits, and neither costs the parent") {
  Story story("zaphod");
  const TaskId parent = story.Create("parent");
  story.Nap(parent);
  const TaskId thread = story.Fork(parent, "thread", {.kind = PS_KIND_THREAD});
  CHECK(story.Running() == "parent");
  CHECK(story[thread].statistics.usage == story[parent].statistics.usage);
  CHECK(story[thread].statistics.total_ns() == 0);
  const TaskId process = story.Fork(parent, "process");
  CHECK(story.Running() == "process");
  CHECK(story[process].slice_left_ticks == 120);
  story.Exit(process, parent);
  CHECK(story.Running() == "parent");
  CHECK(story[parent].slice_left_ticks == 120);
}

TEST_CASE("a task that yields goes behind the next best, and keeps its slice") {
  Story story("spa_no_frills");
  const TaskId task = story.Create("yielder");
  story.Create("next", {.nice = 3});
  story.Create("last", {.nice = 7});
  RunThrough(story, 20ms);
  story.core().Yield(task);
  CHECK(story.Running() == "next");
  CHECK(story.core().DumpPlugin() == "CPU 0: next:23 yielder:23 last:27\n");
  CHECK(story[task].slice_left_ticks == 100);
}

TEST_CASE("a renice reaches a runnable task at once, and a sleeper when it wakes") {
  Story story("spa_no_frills");
  const TaskId first = story.Create("first");
  const TaskId sleeper = story.Create("sleeper");
  story.Create("second");
  story.Block(sleeper);
  story.RunFor(1ms);
  story.core().Renice(first, 4);
  story.core().Renice(sleeper, -4);
  CHECK(story.Running() == "second");
  CHECK(Pr(story, sleeper) == 20);
  story.Wake(sleeper);
  CHECK(story.Running() == "sleeper");
  CHECK(Pr(story, sleeper) == 16);
}

TEST_CASE("a task forced to another CPU gets a fresh slice, and closes no cycle") {
  Story story("zaphod", {.machine = {.cpus = 2}});
  const TaskId task = story.Create("task");
  RunThrough(story, 50ms);
  story.Pin(task, {1});
  CHECK(story.CpuOf(task) == 1);
  CHECK(story[task].slice_left_ticks == 120);
  CHECK(Duration(story[task].statistics.cpu_ns) == 50ms);
}

TEST_CASE("a kernel thread has the whole bonus, and a batch task no interactive one") {
  Story story("spa_ws");
  CHECK(Pr(story, story.Create("ordinary")) == 32);
  CHECK(Pr(story, story.Create("kernel", {.kind = PS_KIND_KERNEL})) == 20);
  CHECK(Pr(story, story.Create("batch", {.policy = Policy{PS_POLICY_BATCH}})) == 37);

  Story plain("spa_no_frills");
  CHECK(Pr(plain, plain.Create("kernel", {.kind = PS_KIND_KERNEL})) == 20);
}

TEST_CASE("the arithmetic of the caps") {
  const Proportion cap = FromPerMille(250);
  CHECK(PriorityOverSoftCap(0, cap, kOne / 2) == 47);
  CHECK(PriorityOverSoftCap(0, cap, kOne) == 42);
  CHECK(SuspensionTicks({.cpu_ns = 1'600'000'000, .usage = kOne / 2}, cap, 1'000'000) == 200);
}

TEST_CASE("a task over its soft cap drops in priority, but may use an idle CPU") {
  Story story("zaphod");
  const TaskId hog = story.Create("hog");
  story.RunFor(1s);
  story.SetAttribute(hog, "cpu_rate_cap=250");
  CHECK(Pr(story, hog) == 42);
  story.RunFor(1s);
  CHECK(story.CpuTime(hog) == 2s);
}

TEST_CASE("a background task starves, but for one slice after a wait for the disk") {
  Story story("zaphod", {.tunables = {"bgnd_time_slice_multiplier=3"}});
  const TaskId task = story.Create("background", {.attributes = {"cpu_rate_cap=0"}});
  CHECK(story[task].slice_left_ticks == 360);
  story.Nap(task);
  CHECK(Pr(story, task) == 58);
  story.Nap(task, PS_SLEEP_DISK);
  CHECK(Pr(story, task) == 57);
  CHECK(story[task].slice_left_ticks == 120);

  story.Create("hog", {.nice = 19});
  story.RunFor(10s);
  CHECK(story.CpuTime(task) == 2 * 1100us + (216ms - 96800us));  // woken at 96.8 ms
}

TEST_CASE("a hard cap of 25% lets a hog have about 41%, or 26% if it is strict") {
  const std::string workload = R"(
    duration = "300s"
    task = [{ name = "hog", attributes = { cpu_rate_hard_cap = 250 }, do = ["run forever"] }])";
  for (const char* plugin : {"spa_no_frills", "spa_ws", "spa_svr", "zaphod"}) {
    CHECK(CpuPercent(Run(plugin, workload), "hog") == Near(41, 1));
    CHECK(CpuPercent(Run(plugin, workload, {"strict_hard_cap=1"}), "hog") == Near(26, 1));
  }
}

TEST_CASE("a suspended task can be moved, and can exit") {
  Story story("spa_no_frills", {.machine = {.cpus = 2}});
  const TaskId moved =
      story.Create("moved", {.cpus = {0}, .attributes = {"cpu_rate_hard_cap=500"}});
  const TaskId ended =
      story.Create("ended", {.cpus = {1}, .attributes = {"cpu_rate_hard_cap=500"}});
  RunThrough(story, 120ms);
  // A sixteenth of the 112.5 ms on its record, times (1 / cap - 1 / usage).
  CHECK(Explained(story, "moved: suspended for 7 ms"));
  story.Exit(ended);
  story.Pin(moved, {1});
  RunThrough(story, 126ms);
  CHECK(story.CpuOf(moved) == kNoCpu);
  RunThrough(story, 127ms);
  CHECK(story.CpuOf(moved) == 1);
}

TEST_CASE("times in milliseconds become whole ticks") {
  CHECK(RoundRobinTurn("zaphod") == 100ms);
  CHECK(RoundRobinTurn("zaphod", {.tunables = {"sched_rr_time_slice=19"}, .hz = 100}) == 10ms);
  CHECK(RoundRobinTurn("zaphod", {.tunables = {"sched_rr_time_slice=1"}, .hz = 100}) == 10ms);
}

}  // namespace
}  // namespace plugsched::spa
