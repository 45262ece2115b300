// How CPUs pull tasks from each other, and the limits of time and size.
#include "schedulers/fair/new_idle_odds.h"
#include "tests/schedulers/fair/stories.h"

namespace plugsched {
namespace {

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
