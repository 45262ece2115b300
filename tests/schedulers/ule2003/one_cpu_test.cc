// The three snapshots on one CPU.
#include "schedulers/ule2003/thread.h"
#include "tests/schedulers/freebsd/stories.h"

namespace plugsched::ule2003 {
namespace {

using freebsd::History;

DriverOptions In(const std::string& month) { return {.tunables = {"snapshot=" + month}}; }

// A sleep of no length, which has the plugin judge the thread afresh.
Thread& Rejudged(Driver& driver, TaskId task) {
  driver.Block(task);
  driver.Wake(task);
  return driver.StateOf<Thread>(task);
}

TaskId CreateHog(Driver& driver, const std::string& name, int nice = 0) {
  const TaskId hog = driver.Create(name, {.nice = nice});
  driver.StateOf<Thread>(hog).history = {.run = 102400};
  return hog;
}

TEST_CASE("November: the score gives the priority, and an interactive thread the shortest slice") {
  Driver driver("ule2003");
  const TaskId task = driver.Create("task");
  driver.StateOf<Thread>(task).history = {.run = 10240, .sleep = 40960};
  CHECK(Rejudged(driver, task).own_priority == 167);
  CHECK(Rejudged(driver, task).slice == 1);
  CHECK(driver.core().DumpPlugin() == Has("current: task"));

  driver.StateOf<Thread>(task).history = {.run = 40960, .sleep = 10240};
  CHECK(Rejudged(driver, task).own_priority == 216);
  CHECK(Rejudged(driver, task).slice == 14);
}

TEST_CASE("November: a slice falls with the distance from the strongest nice") {
  Driver driver("ule2003");
  std::vector<int64_t> slices;
  for (int nice = 0; nice <= 20; ++nice) {
    slices.push_back(Rejudged(driver, CreateHog(driver, "hog", nice)).slice);
  }
  CHECK(slices ==
        std::vector<int64_t>{14, 14, 13, 12, 12, 11, 10, 9, 9, 8, 7, 6, 6, 5, 4, 3, 3, 2, 1, 0, 0});
}

TEST_CASE("hogs share in proportion to their slices") {
  CHECK(ShareOfFirstHog("ule2003", 0, 10) == Near(100.0 * 14 / (14 + 7), 0.1));
  CHECK(ShareOfFirstHog("ule2003", 0, 19) == Near(100, 0.1));
  CHECK(ShareOfFirstHog("ule2003", 0, 10, {"snapshot=june"}) == Near(100.0 * 10 / (10 + 5), 0.1));
  CHECK(ShareOfFirstHog("ule2003", -20, 0, {"snapshot=january"}) == Near(100.0 * 6 / (6 + 4), 0.1));
  CHECK(ShareOfFirstHog("ule2003", 0, 20, {"snapshot=january"}) == Near(100.0 * 4 / (4 + 1), 0.1));
}

TEST_CASE("a thread outside the nice window stops, until the strong hog leaves") {
  Driver driver("ule2003");
  const TaskId hog = driver.Create("hog", {.nice = -20});
  const TaskId shell = driver.Create("shell");
  driver.RunFor(10s);
  CHECK(driver.CpuTime(shell) < 10ms);
  CHECK(std::ranges::count(driver.Reasons(),
                           "shell: passed over: it has no slice; its nice is 0 and the strongest "
                           "on CPU 0 is -20") > 0);
  driver.Exit(hog);
  CHECK(driver.Running() == "shell");
}

TEST_CASE("a renice moves the window") {
  Driver driver("ule2003");
  const TaskId hog = driver.Create("hog", {.nice = -20});
  const TaskId shell = driver.Create("shell");
  driver.RunFor(1s);
  driver.core().Renice(hog, 0);
  driver.RunFor(10s);
  CHECK(Seconds(driver.CpuTime(shell)) == Near(5, 0.3));
}

TEST_CASE("November: a long sleep wipes the history") {
  Driver driver("ule2003");
  const TaskId task = CreateHog(driver, "task");
  driver.Block(task);
  driver.RunFor(6s);
  driver.Wake(task);
  CHECK(driver.StateOf<Thread>(task).history == History{1, 512000});
}

TEST_CASE("fork and exit pass history on, each month in its own way") {
  const auto family = [](const std::string& month) {
    Driver driver("ule2003", In(month));
    const TaskId parent = driver.Create("parent");
    driver.StateOf<Thread>(parent).history = {.run = 40960, .sleep = 163840};
    const TaskId child = driver.Fork(parent, "child");
    const History inherited = driver.StateOf<Thread>(child).history;
    CHECK(driver.StateOf<Thread>(child).slice == 1);
    driver.Exit(child, parent);
    return std::pair(inherited, driver.StateOf<Thread>(parent).history);
  };
  CHECK(family("november").first == History{10240, 40960});
  CHECK(family("november").second == History{40960 + 1024 + 10240, 163840});
  CHECK(family("june").first == History{40960, 163840});
  CHECK(family("june").second == History{81920, 327680});
}

TEST_CASE("June: a long line of children does not overflow the history") {
  Driver driver("ule2003", In("june"));
  const TaskId parent = driver.Create("parent");
  History& history = driver.StateOf<Thread>(parent).history;
  history = {.run = 1024, .sleep = 4096};
  for (int child = 0; child < 200; ++child) driver.Exit(driver.Fork(parent, "child"), parent);
  CHECK(history.Score(0) == 12);
}

TEST_CASE("January: nice and credit give the priority and the slice") {
  Driver driver("ule2003", In("january"));
  const auto judged = [&](int nice) {
    const Thread& thread = driver.StateOf<Thread>(driver.Create("hog", {.nice = nice}));
    return std::vector<int64_t>{thread.priority, thread.slice};
  };
  CHECK(judged(-20) == std::vector<int64_t>{184, 6});
  CHECK(judged(0) == std::vector<int64_t>{204, 4});
  CHECK(judged(10) == std::vector<int64_t>{214, 2});
  CHECK(judged(20) == std::vector<int64_t>{223, 1});
}

TEST_CASE("January: a full credit buys priority 180, and a new slice halves it") {
  Driver driver("ule2003", In("january"));
  const TaskId task = driver.Create("task");
  auto& thread = driver.StateOf<Thread>(task);
  driver.Block(task);
  driver.RunUntil(AfterTick(400, kStatHz));
  driver.Wake(task);
  CHECK(thread.sleep_credit == 200);
  CHECK(thread.priority == 180);

  thread.slice = 1;
  thread.sleep_credit = 201;  // the tick takes one before the slice is granted
  driver.RunUntil(AfterTick(401, kStatHz));
  CHECK(thread.priority == 180);
  CHECK(thread.slice == 1);
  CHECK(thread.sleep_credit == 100);

  const TaskId child = driver.Fork(task, "child");
  CHECK(driver.StateOf<Thread>(child).sleep_credit == 100);
  driver.StateOf<Thread>(child).sleep_credit = 7;
  driver.Exit(child, task);
  CHECK(thread.sleep_credit == 7);
}

TEST_CASE("a yield stays in the current queue, and so ahead of every thread in next") {
  Driver driver("ule2003", In("january"));
  const TaskId first = driver.Create("first");
  driver.Create("second");
  CHECK(driver.Running() == "first");
  driver.core().Yield(first);
  CHECK(driver.Running() == "second");
  driver.RunUntil(AfterTick(4, kStatHz));
  CHECK(driver.core().DumpPlugin() == Has("next: second"));
  driver.core().Yield(first);
  CHECK(driver.Running() == "first");
}

TEST_CASE("a loan lifts a lock's holder out of the next queue in November, but not in June") {
  for (const std::string month : {"june", "november"}) {
    Driver driver("ule2003", In(month));
    const TaskId holder = driver.Create("holder", {.nice = 10, .blocked = true});
    driver.StateOf<Thread>(holder).history = {.run = 102400};
    driver.Wake(holder);
    const TaskId waiter = driver.Create("waiter");
    CHECK(driver.core().DumpPlugin() == Has("next: holder"));
    BlockOnLock(driver, waiter, holder);
    CHECK(driver.StateOf<Thread>(holder).priority == driver.StateOf<Thread>(waiter).priority);
    CHECK(driver.core().DumpPlugin() == Has(month == "june" ? "next: holder" : "current: holder"));
  }
}

TEST_CASE("a timer names a sleep priority, but a user lock does not") {
  Driver driver("ule2003");
  const TaskId napper = driver.Create("napper");
  const TaskId waiter = driver.Create("waiter", {.nice = 10});
  driver.Block(napper, PS_SLEEP_TIMER);
  driver.Block(waiter, PS_SLEEP_LOCK);
  CHECK(driver.StateOf<Thread>(napper).priority == 64 + 28);
  CHECK(driver.StateOf<Thread>(waiter).priority == 160 + 10);
}

TEST_CASE("lending ends an inversion behind a hog") {
  const auto waiter_ends = [](const std::string& inherit) {
    const RunResult result = Run("ule2003", R"(
      duration = "10s"
      task = [
        { name = "holder", policy = "idle", do = ["lock vnode", "run 20ms", "unlock vnode"] },
        { name = "hog", start = "5ms", do = ["run forever"] },
        { name = "waiter", start = "100ms", do = ["lock vnode", "unlock vnode"] }]
      mutex.vnode = { kernel = true, inherit = )" +
                                                inherit + " }");
    return TaskNamed(result, "waiter").end.value_or(kNever);
  };
  CHECK(waiter_ends("true") < 500ms);
  CHECK(waiter_ends("false") == kNever);
}

TEST_CASE("%CPU covers ten seconds, and in January sixty") {
  for (const std::string month : {"january", "november"}) {
    Driver driver("ule2003", In(month));
    const TaskId hog = driver.Create("hog");
    driver.RunFor(7501ms);
    CHECK(driver.core().UsageEstimateOf(hog) == (month == "january" ? 125'000 : 750'000));
    driver.Block(hog);
    driver.RunFor(61s);
    CHECK(driver.core().UsageEstimateOf(hog) == 0);
  }
}

TEST_CASE("a snapshot sets defaults, but keeps what was given") {
  Driver driver("ule2003", {.tunables = {"push=on", "snapshot=january"}});
  CHECK(TunableValue(driver, "push") == 1);
  CHECK(TunableValue(driver, "slice_max") == 10);
  CHECK(ErrorOf(TryRun("ule2003", "task = [{name = 'a', do = ['run 1ms']}]", {"slice_min=15"})) ==
        Has("must not exceed"));
}

}  // namespace
}  // namespace plugsched::ule2003
