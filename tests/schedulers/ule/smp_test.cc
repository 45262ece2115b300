// ULE on several CPUs: placement, stealing and the balancer.
#include "schedulers/ule/thread.h"
#include "tests/schedulers/freebsd/stories.h"

namespace plugsched::ule {
namespace {

// Starts hogs on one CPU and then frees them, which moves none.
std::vector<TaskId> Pile(Driver& driver, Cpu cpu, int hogs, const std::vector<Cpu>& freed_to) {
  std::vector<TaskId> pile;
  pile.reserve(hogs);
  for (int hog = 0; hog < hogs; ++hog) pile.push_back(driver.Create("hog", {.cpus = {cpu}}));
  driver.Settle();
  for (const TaskId hog : pile) driver.Pin(hog, freed_to);
  return pile;
}

Cpu HomeOf(Driver& driver, TaskId task) { return driver.StateOf<Thread>(task).home; }

int64_t CountOn(Driver& driver, Cpu cpu, const std::vector<TaskId>& tasks) {
  return std::ranges::count(tasks, cpu, [&](TaskId task) { return HomeOf(driver, task); });
}

TEST_CASE("nine workers on eight CPUs finish seconds apart") {
  const Finish finish = NineWorkers("ule");
  CHECK(finish.first == Near(20.5, 0.5));
  CHECK(finish.last == Near(24.6, 0.5));
}

TEST_CASE("the balancer decides how far apart") {
  CHECK(NineWorkers("ule", {"balance=off"}).last == Near(30, 0.2));
  // The spread goes as the square root of the interval: 4.1 s becomes about 1 s.
  const Finish eager = NineWorkers("ule", {"balance_interval=8"});
  CHECK(eager.last - eager.first == Near(1, 0.4));
}

TEST_CASE("the random push does the balancer's job on a flat machine") {
  CHECK(NineWorkers("ule", {"balance=off", "random_push=on"}).last == Near(24.6, 0.7));
}

TEST_CASE("only the random push takes the ninth worker out of its cache") {
  CHECK(NineWorkers("ule", {}, "cpus_per_cache = 4").first == Near(20, 0.01));
  CHECK(NineWorkers("ule", {"random_push=on"}, "cpus_per_cache = 4").first > 20.1);
}

TEST_CASE("the random push waits until every CPU is busy") {
  Driver driver("ule", {.machine = {.cpus = 2},
                        .tunables = {"balance=off", "steal_idle=off", "random_push=on"}});
  const std::vector<TaskId> pile = Pile(driver, 0, 3, {0, 1});
  driver.RunFor(5s);
  CHECK(CountOn(driver, 0, pile) == 3);
}

TEST_CASE("new threads spread over caches, then cores, then siblings") {
  Driver driver("ule", {.machine = {.cpus = 8, .cpus_per_core = 2, .cpus_per_cache = 4}});
  std::vector<Cpu> cores;
  for (int hog = 0; hog < 4; ++hog) {
    cores.push_back(driver.CpuOf(driver.Create("hog")) / 2);
    if (hog == 1) CHECK(cores[0] / 2 != cores[1] / 2);
  }
  std::ranges::sort(cores);
  CHECK(cores == std::vector{0, 1, 2, 3});
}

TEST_CASE("a sleeper stays under its cache only while it is warm") {
  for (const Duration nap : {Duration(1ms), Duration(5ms)}) {
    Driver driver("ule", {.machine = {.cpus = 4, .cpus_per_cache = 2}});
    const TaskId sleeper = Pile(driver, 0, 1, {0, 1, 2, 3}).front();
    driver.Sleep(sleeper, nap);
    driver.Create("hog", {.cpus = {0}});
    driver.RunFor(6ms);
    CHECK(driver.CpuOf(sleeper) / 2 == (nap == 1ms ? 0 : 1));
  }
}

TEST_CASE("a batch thread that is woken from another CPU waits for the end of a slice") {
  Driver driver("ule", {.machine = {.cpus = 2}});
  const TaskId waker = driver.Create("waker", {.cpus = {0}});
  const TaskId sleeper = driver.Create("sleeper", {.cpus = {1}});
  driver.Block(sleeper);
  driver.Create("hog", {.cpus = {1}});
  driver.Settle();
  SUBCASE("batch") {
    driver.Wake(sleeper, {waker});
    CHECK(driver.Running(1) == "hog");
    driver.RunUntil(AfterTick(2));
  }
  SUBCASE("but an interactive one interrupts") {
    driver.StateOf<Thread>(sleeper).priority = 100;
    driver.Wake(sleeper, {waker});
  }
  CHECK(driver.Running(1) == "sleeper");
}

TEST_CASE("a CPU that runs out of work steals, passing over the thread that is next to run") {
  Driver driver("ule", {.machine = {.cpus = 2}});
  const TaskId leaver = driver.Create("leaver", {.cpus = {1}});
  const std::vector<TaskId> pile = Pile(driver, 0, 3, {0, 1});
  driver.Block(leaver);
  CHECK(driver.CpuOf(pile[2]) == 1);
}

TEST_CASE("the tunables can forbid a steal, though in 13.0 not one made while switching") {
  const auto steals = [](const std::vector<std::string>& tunables) {
    Driver driver("ule", {.machine = {.cpus = 2}, .tunables = tunables});
    const TaskId leaver = driver.Create("leaver", {.cpus = {1}});
    Pile(driver, 0, 2, {0, 1});
    driver.Block(leaver);
    return driver.Running(1) == "hog";
  };
  CHECK(steals({}));
  CHECK_FALSE(steals({"steal_thresh=3"}));
  CHECK_FALSE(steals({"steal_idle=off"}));
  CHECK(steals({"steal_idle=off", "profile=13"}));
  CHECK_FALSE(steals({"steal_idle=off", "profile=13", "trysteal_limit=0"}));
}

// An undisturbed CPU's count of switches, at ticks 1 to 4, is 0, 1, 1 and 0. At the first two it is
// the count last seen, and gains 1. So the CPU tries at ticks 3 and 4, 7 and 8, and so on.
TEST_CASE("a CPU that has long been idle tries to steal at two ticks in four") {
  const auto tick_of_steal = [](int64_t freed_after_tick, const std::string& setting) {
    Driver driver("ule", {.machine = {.cpus = 2}, .tunables = {"balance=off", setting}});
    driver.RunUntil(AfterTick(freed_after_tick));
    Pile(driver, 0, 2, {0, 1});
    while (driver.Running(1) == "idle" && driver.now() < 10s) driver.RunFor(1ms);
    return sdk::TicksUntil(driver.now().count(), freebsd::kClocks.stat_hz);
  };
  CHECK(tick_of_steal(1000, "always_steal=off") == 1003);
  CHECK(tick_of_steal(1001, "always_steal=off") == 1003);
  CHECK(tick_of_steal(1002, "always_steal=off") == 1003);
  CHECK(tick_of_steal(1003, "always_steal=off") == 1004);
  CHECK(tick_of_steal(1004, "always_steal=off") == 1007);
  CHECK(tick_of_steal(1000, "always_steal=on") == 1001);
}

TEST_CASE("an idle CPU steals a thread that is freed long after it was queued") {
  Driver driver("ule", {.machine = {.cpus = 130}, .tunables = {"balance=off", "slice=2000"}});
  const std::vector<TaskId> pile = Pile(driver, 0, 2, {0});
  driver.RunUntil(AfterTick(1000));
  const TaskId queued = driver.CpuOf(pile[0]) == 0 ? pile[1] : pile[0];
  driver.Pin(queued, {0, 129});
  driver.RunUntil(AfterTick(1003));
  CHECK(driver.CpuOf(queued) == 129);
}

TEST_CASE("a CPU that runs out of work skips its first try if its count of switches is unchanged") {
  Driver driver("ule", {.machine = {.cpus = 2}, .tunables = {"trysteal_limit=0"}});
  const TaskId leaver = driver.Create("leaver", {.cpus = {1}});
  Pile(driver, 0, 2, {0, 1});
  SUBCASE("a sleep is a switch") {
    driver.Block(leaver);
    CHECK(driver.Running(1) == "hog");
  }
  SUBCASE("an exit is not") {
    driver.Exit(leaver);
    CHECK(driver.Running(1) == "idle");
  }
}

TEST_CASE("an exiting child still counts on its CPU when its parent is placed") {
  Driver driver("ule", {.machine = {.cpus = 2}});
  const TaskId parent = Pile(driver, 0, 1, {0, 1}).front();
  const TaskId child = driver.Fork(parent, "child", {.cpus = {0}});
  driver.Block(parent, PS_SLEEP_CHILD);
  driver.RunFor(1ms);
  // The parent is still warm, so it would go back to CPU 0 if that CPU looked idle.
  driver.ExitAndWake(child, parent);
  CHECK(driver.CpuOf(parent) == 1);
}

TEST_CASE("a thread that is stolen after an exit does not have its wait counted as CPU use") {
  Driver driver("ule", {.machine = {.cpus = 2}});
  const TaskId leaver = driver.Create("leaver", {.cpus = {1}});
  const TaskId waiter = Pile(driver, 0, 2, {0, 1}).back();
  driver.RunFor(10ms);
  driver.Exit(leaver);
  driver.RunFor(5ms);
  CHECK(driver.CpuOf(waiter) == 1);
  driver.Block(waiter);
  CHECK(driver.StateOf<Thread>(waiter).window.used_hz_ticks() == 5);
}

TEST_CASE("one pass of the balancer takes one thread from a pile") {
  for (const char* profile : {"profile=13", "profile=14"}) {
    Driver driver("ule", {.machine = {.cpus = 4}, .tunables = {profile}});
    for (const Cpu cpu : {1, 2, 3}) driver.Create("resident", {.cpus = {cpu}});
    const std::vector<TaskId> pile = Pile(driver, 0, 5, {0, 1, 2, 3});
    driver.RunUntil(AfterTick(127));
    CHECK(CountOn(driver, 0, pile) == 4);
  }
}

TEST_CASE("the balancer finds the one receiver that a thread may use, with the boot CPU idle") {
  Driver driver("ule", {.machine = {.cpus = 8}, .tunables = {"steal_idle=off"}});
  const std::vector<TaskId> pile = Pile(driver, 3, 2, {3, 5});
  driver.RunUntil(AfterTick(127));
  CHECK(CountOn(driver, 5, pile) == 1);
}

TEST_CASE("only 14 parts two hogs that share a core while another is empty") {
  for (const bool is_13 : {true, false}) {
    Driver driver("ule", {.machine = {.cpus = 4, .cpus_per_core = 2},
                          .tunables = {is_13 ? "profile=13" : "profile=14"}});
    const TaskId first = Pile(driver, 0, 1, {0, 1, 2, 3}).front();
    const TaskId second = Pile(driver, 1, 1, {0, 1, 2, 3}).front();
    driver.RunUntil(AfterTick(127));
    CHECK((driver.CpuOf(first) / 2 == driver.CpuOf(second) / 2) == is_13);
  }
}

TEST_CASE("a real-time thread counts in the load of its CPU") {
  Driver driver("ule", {.machine = {.cpus = 2}});
  driver.Create("urgent", {.policy = kRealtime});
  driver.Settle();
  CHECK(driver.CpuOf(driver.Create("hog")) == 1);
}

}  // namespace
}  // namespace plugsched::ule
