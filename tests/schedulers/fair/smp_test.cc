// Placement and balancing. Each story is told under both plugins, unless it names one.
#include <set>

#include "schedulers/fair/new_idle_odds.h"
#include "schedulers/fair/run_queue.h"
#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

std::string EachPlugin() {
  std::string name;
  SUBCASE("cfs") { name = "cfs"; }
  SUBCASE("eevdf") { name = "eevdf"; }
  return name;
}

const Machine kSmt{.cpus = 8, .cpus_per_core = 2};
const Machine kTwoCaches{.cpus = 4, .cpus_per_cache = 2};
const Machine kTwoNodes{.cpus = 8, .cpus_per_node = 4};
const Machine kSmallThenBig{.cpus = 4, .speeds = {400'000, 400'000, kUnitSpeed, kUnitSpeed}};
constexpr Policy kRealtime{PS_POLICY_FIFO, 1};

// The CPU on whose queue a task is.
Cpu HomeOf(Driver& driver, TaskId task) {
  driver.Settle();
  return driver.StateOf<fair::Task>(task).home->cpu();
}

// A hog that starts on one CPU, but is free to move.
TaskId HogOn(Driver& driver, Cpu cpu, const std::string& name = "hog") {
  const TaskId task = driver.Create(name, {.cpus = {cpu}});
  driver.Settle();
  driver.core().SetAffinity(task,
                            CpuSet::All(driver.StateOf<fair::Task>(task).raw().allowed.cpu_count));
  return task;
}

TaskId SleeperOn(Driver& driver, Cpu cpu, ps_sleep_kind kind = PS_SLEEP_TIMER) {
  const TaskId task = HogOn(driver, cpu, "sleeper");
  driver.Block(task, kind);
  return task;
}

std::vector<TaskId> Hogs(Driver& driver, int count, const std::vector<Cpu>& cpus = {}) {
  std::vector<TaskId> hogs(count);
  for (TaskId& hog : hogs) hog = driver.Create("hog", {.cpus = cpus});
  return hogs;
}

// How many cores, caches or nodes of `size` CPUs the tasks are spread over.
size_t Spread(Driver& driver, const std::vector<TaskId>& tasks, int size) {
  std::set<int> used;
  for (const TaskId task : tasks) used.insert(HomeOf(driver, task) / size);
  return used.size();
}

double IdlePercent(const RunResult& result) {
  return 100 * Seconds(result.idle) / Seconds(result.elapsed) / result.cpus;
}

// ---- Fork and exec ----

TEST_CASE("new hogs take a core each before any takes a sibling") {
  Driver driver(EachPlugin(), {.machine = kSmt});
  CHECK(Spread(driver, Hogs(driver, 4), 2) == 4);
}

TEST_CASE("a child goes to the emptier node") {
  Driver driver(EachPlugin(), {.machine = kTwoNodes});
  const TaskId parent = HogOn(driver, 0);
  CHECK(driver.CpuOf(driver.Fork(parent, "child")) == 4);
}

TEST_CASE("a node of 16 CPUs keeps a pair together, but not a third") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 32, .cpus_per_node = 16}});
  const TaskId parent = HogOn(driver, 0);
  CHECK(driver.CpuOf(driver.Fork(parent, "second")) == 1);
  CHECK(driver.CpuOf(driver.Fork(parent, "third")) == 16);
}

TEST_CASE("a task that starts later with no parent avoids the CPU of whatever started it") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  driver.RunFor(1ms);
  CHECK(driver.CpuOf(driver.Create("first")) == 1);
  CHECK(driver.CpuOf(driver.Create("second")) == 0);
}

TEST_CASE("exec moves a task off a shared CPU, and leaves a lone one where it is") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 3}});
  const TaskId task = HogOn(driver, 0);
  driver.core().Exec(task);
  CHECK(driver.CpuOf(task) == 0);
  driver.Create("batch", {.policy = Policy{PS_POLICY_BATCH}, .cpus = {0}});
  driver.core().Exec(task);
  CHECK(driver.CpuOf(task) == 1);
  CHECK(driver.Running(0) == "batch");
}

TEST_CASE("a task that exits takes its load with it") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId task = HogOn(driver, 0);
  const fair::RunQueue& queue = *driver.StateOf<fair::Task>(task).home;
  CHECK(queue.load() == 1024);
  CHECK(queue.util() == 512);
  driver.Exit(task);
  CHECK(queue.load() == 0);
  CHECK(queue.util() == 0);
}

// ---- Wake-up ----

TEST_CASE("a sleeper returns to its last CPU if that is idle, and else to the next idle one") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 4}});
  const TaskId sleeper = SleeperOn(driver, 2);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 2);
  driver.Block(sleeper);
  HogOn(driver, 2);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 3);
}

TEST_CASE("a sleeper prefers an idle core to the sibling of a busy CPU") {
  Driver driver(EachPlugin(), {.machine = kSmt});
  const TaskId sleeper = SleeperOn(driver, 0);
  HogOn(driver, 0);
  driver.Wake(sleeper);
  CHECK(driver.CpuOf(sleeper) == 2);
}

TEST_CASE("a CPU that has only idle-policy work counts as free") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId sleeper = SleeperOn(driver, 0);
  HogOn(driver, 0);
  driver.Create("background", {.policy = Policy{PS_POLICY_IDLE}, .cpus = {1}});
  driver.Wake(sleeper);
  CHECK(HomeOf(driver, sleeper) == 1);
}

TEST_CASE("the idle search stays under one cache, though another has idle CPUs") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId sleeper = SleeperOn(driver, 0);
  driver.Settle();
  HogOn(driver, 0);
  HogOn(driver, 1);
  driver.Wake(sleeper);
  CHECK(HomeOf(driver, sleeper) == 0);
}

TEST_CASE("a sync wake-up draws a task under its waker's cache, and any other leaves it be") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId waker = HogOn(driver, 0);
  const auto woken_on = [&](ps_sleep_kind kind, bool will_sleep) {
    const TaskId sleeper = SleeperOn(driver, 2, kind);
    driver.Wake(sleeper, {waker, will_sleep});
    const Cpu cpu = driver.CpuOf(sleeper);
    driver.Exit(sleeper);
    return cpu;
  };
  CHECK(woken_on(PS_SLEEP_PIPE, false) == 1);
  CHECK(woken_on(PS_SLEEP_SOCKET, false) == 1);
  CHECK(woken_on(PS_SLEEP_LOCK, true) == 1);
  CHECK(woken_on(PS_SLEEP_LOCK, false) == 2);
}

TEST_CASE("a dispatcher does not draw its many partners to itself") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId dispatcher = HogOn(driver, 0);
  const TaskId worker = SleeperOn(driver, 2, PS_SLEEP_PIPE);
  // With 2 CPUs to a cache it takes 2 flips on one side and 4 on the other. This wake-up is one.
  driver.StateOf<fair::Task>(worker).wakees.flips = 2;
  driver.StateOf<fair::Task>(dispatcher).wakees.flips = 3;
  driver.Wake(worker, {dispatcher});
  CHECK(driver.CpuOf(worker) == 2);
}

TEST_CASE("a child inherits its parent's count of wakees") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const TaskId parent = HogOn(driver, 0);
  driver.Wake(SleeperOn(driver, 1), {parent});
  CHECK(driver.StateOf<fair::Task>(driver.Fork(parent, "child")).wakees.flips == 1);
}

TEST_CASE("an exiting child's CPU is not yet idle when its parent is placed") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 3}});
  const TaskId parent = SleeperOn(driver, 0, PS_SLEEP_CHILD);
  HogOn(driver, 0);
  driver.ExitAndWake(HogOn(driver, 1, "child"), parent);
  CHECK(driver.CpuOf(parent) == 2);
}

TEST_CASE("under eevdf, a task that wakes a partner on its own CPU and then blocks is in debt") {
  Driver driver("eevdf");
  const TaskId waker = driver.Create("waker");
  const TaskId partner = driver.Create("partner", {.blocked = true});
  driver.RunFor(100us);
  driver.Wake(partner, {waker, true});
  driver.Block(waker, PS_SLEEP_PIPE);
  CHECK(driver.StateOf<fair::Task>(waker).delayed);
}

TEST_CASE("a woken real-time task preempts a hog on its last CPU, though another is idle") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId realtime = driver.Create("realtime", {.policy = kRealtime});
  driver.Settle();
  driver.Block(realtime);
  HogOn(driver, 0);
  driver.Wake(realtime);
  CHECK(driver.CpuOf(realtime) == 0);
}

// ---- Balancing ----

TEST_CASE("the odds of a new-idle pass start at a half, and follow how often passes succeed") {
  fair::NewIdleOdds odds;
  const auto highest_draw_allowed = [&](int passes, int successes) {
    for (int pass = 0; pass < passes; ++pass) odds.Record(pass < successes);
    int draw = 1023;
    while (!odds.Allows(draw)) --draw;
    return draw;
  };
  CHECK(highest_draw_allowed(511, 0) == 1 + 512);
  CHECK(highest_draw_allowed(1, 0) == 1 + 256);
  // At odds of 257 in 1024, a success counts as 4.
  CHECK(highest_draw_allowed(512, 100) == 1 + 256 / 2 + 4 * 100);
}

TEST_CASE("a CPU that runs dry for the first time pulls a task about every other time") {
  const std::string plugin = EachPlugin();
  int pulls = 0;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    Driver driver(plugin,
                  {.machine = {.cpus = 2}, .tunables = {"migration_cost_ns=0"}, .seed = seed});
    const TaskId leaver = HogOn(driver, 1);
    HogOn(driver, 0);
    HogOn(driver, 0);
    driver.Exit(leaver);
    if (driver.Running(1) == "hog") {
      ++pulls;
    } else {
      CHECK(std::ranges::count(
                driver.Reasons(),
                "hog: not pulled by CPU 1, which skipped its new-idle balancing at random") == 1);
    }
  }
  CHECK(pulls == Near(50, 15));  // three standard deviations
}

TEST_CASE("without ni_random, a CPU that runs dry pulls one waiting task at once") {
  Driver driver(EachPlugin(),
                {.machine = {.cpus = 2}, .tunables = {"migration_cost_ns=0", "ni_random=0"}});
  const TaskId leaver = HogOn(driver, 1);
  HogOn(driver, 0, "one");
  HogOn(driver, 0, "two");
  driver.Exit(leaver);
  CHECK(std::set{driver.Running(0), driver.Running(1)} == std::set<std::string>{"one", "two"});
}

TEST_CASE("it leaves a task that ran within the migration cost") {
  Driver driver(EachPlugin(),
                {.machine = {.cpus = 2}, .tunables = {"migration_cost_ns=1s", "ni_random=0"}});
  const TaskId leaver = HogOn(driver, 1);
  HogOn(driver, 0);
  HogOn(driver, 0);
  driver.RunFor(20ms);
  driver.Exit(leaver);
  CHECK(driver.Running(1) == "idle");
  CHECK(driver.Reasons().back() == "hog: not pulled by CPU 1: cache-hot");
  // Two failed passes, 2 ms apart, use up its patience. Each pass can be a tick late.
  driver.RunFor(5ms + 3 * 1ms);
  CHECK(driver.Running(1) == "hog");
}

TEST_CASE("of nine hogs on eight CPUs, one moves at the fourth pass, and passes are 127 ms apart") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 8}});
  const auto moved = [&, first = HogOn(driver, 0), second = HogOn(driver, 0)] {
    return HomeOf(driver, first) + HomeOf(driver, second) != 0;
  };
  for (Cpu cpu = 1; cpu < 8; ++cpu) HogOn(driver, cpu);
  driver.RunUntil(4 * 127ms - 1ms);
  CHECK_FALSE(moved());
  driver.RunUntil(4 * 128ms + 1ms);  // each pass can be a tick late
  CHECK(moved());
}

TEST_CASE("passes do not stay in step with slices, so each of three hogs gets a CPU to itself") {
  const RunResult result = Run(EachPlugin(), R"(
    duration = "60s"
    hz = 250
    machine.cpus = 2
    task = [{ name = "hog", count = 3, do = ["run forever"] }])");
  for (const TaskResult& hog : result.tasks) CHECK(CpuPercent(result, hog.name) == Near(66.7, 3));
}

TEST_CASE("one hog too many is shared out over time") {
  const std::string plugin = EachPlugin();
  for (const std::string machine : {"cpus = 8", "cpus = 8, cpus_per_core = 2"}) {
    const RunResult result =
        Run(plugin, "duration = '60s'\nmachine = {" + machine +
                        "}\ntask = [{name = 'hog', count = 9, do = ['run forever']}]");
    for (const TaskResult& hog : result.tasks)
      CHECK(CpuPercent(result, hog.name) == Near(800.0 / 9, 3));
  }
}

TEST_CASE("two running hogs on one core are parted by force") {
  Driver driver(EachPlugin(), {.machine = kSmt});
  const std::vector<TaskId> hogs{HogOn(driver, 0), HogOn(driver, 1)};
  driver.RunFor(100ms);
  CHECK(Spread(driver, hogs, 2) == 2);
}

TEST_CASE("hogs that start on one CPU spread over both nodes") {
  Driver driver(EachPlugin(), {.machine = kTwoNodes});
  const std::vector<TaskId> hogs = Hogs(driver, 8, {0});
  for (const TaskId hog : hogs) driver.Pin(hog, {0, 1, 2, 3, 4, 5, 6, 7});
  driver.RunFor(200ms);
  CHECK(Spread(driver, hogs, 1) == 8);
}

TEST_CASE("hogs climb from small CPUs to big ones, and stay there") {
  Driver driver(EachPlugin(), {.machine = kSmallThenBig});
  const std::vector<TaskId> hogs{HogOn(driver, 0), HogOn(driver, 1)};
  for (const Duration length : {100ms, 2000ms}) {
    driver.RunFor(length);
    CHECK(std::set{driver.CpuOf(hogs[0]), driver.CpuOf(hogs[1])} == std::set{2, 3});
  }
}

TEST_CASE("after any sleep, a task that was busy passes over an idle CPU that is too small") {
  Driver driver(EachPlugin(), {.machine = kSmallThenBig});
  const TaskId task = driver.Create("task", {.cpus = {0}});
  driver.RunFor(500ms);
  driver.Block(task);
  driver.Pin(task, {0, 1, 2, 3});
  driver.RunFor(5s);
  driver.Wake(task);
  CHECK(driver.CpuOf(task) == 2);
}

TEST_CASE("an idle CPU looks past a source whose tasks are all pinned") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 3}});
  Hogs(driver, 4, {0});
  HogOn(driver, 1, "free");
  HogOn(driver, 1, "free");
  driver.RunFor(10ms);
  CHECK(driver.Running(2) == "free");
}

TEST_CASE("a cache that affinity keeps uneven is relieved by the next") {
  Driver driver(EachPlugin(), {.machine = kTwoCaches});
  const std::vector<TaskId> hogs = Hogs(driver, 2, {0});
  for (const TaskId hog : hogs) driver.Pin(hog, {0, 3});
  driver.RunFor(1s);
  CHECK(Spread(driver, hogs, 1) == 2);
}

TEST_CASE("tasks that are barred from their CPU take the allowed ones in turn") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 4}});
  const std::vector<TaskId> hogs = Hogs(driver, 3, {0});
  driver.Settle();
  for (const TaskId hog : hogs) driver.Pin(hog, {1, 2, 3});
  CHECK(Spread(driver, hogs, 1) == 3);
  CHECK(driver.Running(0) == "idle");
}

TEST_CASE("a CPU that the real-time class takes loses its task and its capacity") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId hog = HogOn(driver, 0);
  fair::RunQueue& queue = *driver.StateOf<fair::Task>(hog).home;
  driver.Create("realtime", {.policy = kRealtime, .cpus = {0}});
  driver.RunFor(4ms);  // a pass is due after 2 ms, and can be a tick late
  CHECK(driver.CpuOf(hog) == 1);
  driver.RunUntil(Time(32 << 20));  // one half-life
  queue.Refresh();
  CHECK(queue.capacity() == 512);
  CHECK_FALSE(queue.free());
}

TEST_CASE("three hogs share the two CPUs that a real-time hog leaves") {
  const RunResult result = Run(EachPlugin(), R"(
    duration = "120s"
    machine.cpus = 3
    task = [{ name = "hog", count = 3, do = ["run forever"] },
            { name = "realtime", policy = "fifo 1", cpus = [0], do = ["run forever"] }])");
  for (const char* hog : {"hog.0", "hog.1", "hog.2"})
    CHECK(CpuPercent(result, hog) == Near(66.7, 5));
}

TEST_CASE("CPUs hardly idle while a build or a crowd of sleepers has work for them") {
  const std::string plugin = EachPlugin();
  const std::string machine = "duration = '5s'\nmachine = {cpus = 8, cpus_per_core = 2}\n";
  CHECK(IdlePercent(Run(plugin, machine + R"(
    task = [{ name = "make", repeat = "forever", do = ["run 100us", "fork cc max 10"] },
            { name = "cc", count = 0, do = ["exec", "run 5ms..80ms", "disk 1ms", "run 3ms"] }])")) <
        2);
  CHECK(IdlePercent(Run(plugin, machine + R"(
    task = [{ name = "worker", count = 24, repeat = "forever", do = ["run exp 3ms", "sleep exp 3ms"] }])",
                        {"ni_random=0"})) < 2);
}

// ---- Where the two differ ----

TEST_CASE(
    "a second new task gets half the spare util under cfs, and its weight's part under eevdf") {
  const auto second_util = [](const std::string& plugin) {
    Driver driver(plugin, {.machine = {.cpus = 2}});
    driver.Create("first", {.cpus = {0}});
    return driver.StateOf<fair::Task>(driver.Create("second", {.nice = 5, .cpus = {0}})).util();
  };
  CHECK(second_util("cfs") == (1024 - 512) / 2);
  CHECK(second_util("eevdf") == 335 * 512 / 1025);
}

TEST_CASE("only eevdf moves a hog from a shared core to an idle core without SMT") {
  for (const std::string plugin : {"cfs", "eevdf"}) {
    Driver driver(plugin, {.machine = {.cpus = 3, .cpus_per_core = 2}});
    HogOn(driver, 0);
    HogOn(driver, 1);
    driver.RunFor(1s);
    CHECK(driver.Running(2) == (plugin == "cfs" ? "idle" : "hog"));
  }
}

// ---- Limits ----

TEST_CASE("the usage estimate follows a task's share of its CPU") {
  Driver driver(EachPlugin());
  const std::vector<TaskId> hogs = Hogs(driver, 4);
  driver.RunFor(1s);
  CHECK(driver.core().UsageEstimateOf(hogs[0]).value_or(0) == Near(250'000, 25'000));
}

TEST_CASE("500 hours at 1 Hz keep the shares of the lightest and the heaviest") {
  const RunResult result = Run(EachPlugin(), R"(
    duration = "500h"
    hz = 1
    machine = { cpus = 2, speed = [1, 0.01] }
    task = [{ name = "idle", policy = "idle", cpus = [1], do = ["run forever"] },
            { name = "heavy", nice = -20, cpus = [1], do = ["run forever"] }])");
  CHECK(CpuPercent(result, "idle") == Near(100.0 * 3 / 88'764, 0.0002));
}

TEST_CASE("a huge machine, half of it barred, is balanced in good time") {
  const RunResult result = Run(EachPlugin(), R"(
    duration = "5s"
    hz = 10
    machine.cpus = 2047
    task = [{ name = "hog", count = 2500, cpus = "0-999", do = ["run forever"] }])");
  CHECK(IdlePercent(result) == Near(100.0 * 1047 / 2047, 0.1));
}

}  // namespace
}  // namespace plugsched
