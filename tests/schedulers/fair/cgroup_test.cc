// How both plugins schedule a tree of cgroups. The figures are worked from the kernels' rules.
#include "tests/schedulers/fair/stories.h"

namespace plugsched {
namespace {

TaskId HogIn(Driver& driver, const std::string& cgroup, const std::string& name = "hog",
             const std::vector<Cpu>& cpus = {}) {
  return driver.Create(name, {.cpus = cpus, .cgroup = cgroup});
}

// The entity that stands for a task's cgroup on the task's CPU.
fair::Entity& CgroupAbove(Driver& driver, TaskId task) {
  return *fair::Above(driver.StateOf<fair::Task>(task));
}

// Whether a task has had this part of the time so far, to within 2% of that time.
bool HasHad(Driver& driver, TaskId task, double part) {
  return std::abs(Seconds(driver.CpuTime(task)) / Seconds(driver.now()) - part) < 0.02;
}

// Whether anything has asked for a pick on the CPU that a task is on.
bool IsAboutToPick(Driver& driver, TaskId task) {
  const fair::Task& state = driver.StateOf<fair::Task>(task);
  return state.queue->system().IsPickPending(state.home->cpu());
}

bool WasSaid(const Driver& driver, const std::string& start) {
  return std::ranges::any_of(driver.Reasons(),
                             [&](const std::string& reason) { return reason.starts_with(start); });
}

// ---- Weights ----

TEST_CASE("a cgroup's weight rounds its reciprocal down, unless it is that of nice 0") {
  CHECK(fair::Weight::OfCgroup(699'050).value() == 682);
  CHECK(fair::Weight::OfCgroup(699'050).Virtual(1'000'000) == 1'501'466);
  CHECK(fair::Weight::OfCgroup(349'525).value() == 341);
  CHECK(fair::Weight::OfCgroup(349'525).Virtual(1'000'000) == 3'002'932);
  CHECK(fair::Weight::OfCgroup(1 << 20).Virtual(1'000'000) == 1'000'000);
  CHECK(fair::Weight::OfCgroup(2).value() == 2);
}

TEST_CASE("a cgroup's shares are divided among CPUs by load, and so is its load among its tasks") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId crowded = HogIn(driver, "/g", "A", {0});
  HogIn(driver, "/g", "B", {0});
  const TaskId alone = HogIn(driver, "/g", "C", {1});
  const TaskId outsider = HogIn(driver, "/", "H", {0});
  driver.RunFor(1s);
  // A published load may be out by one part in 64, and a hog's load is 1023 or 1024.
  CHECK(CgroupAbove(driver, crowded).weight.fine() == doctest::Approx(699'050).epsilon(0.002));
  CHECK(CgroupAbove(driver, alone).weight.fine() == doctest::Approx(349'525).epsilon(0.002));
  fair::RunQueue& cpu = *driver.StateOf<fair::Task>(crowded).home;
  CHECK(std::abs(cpu.HierarchicalLoad(driver.StateOf<fair::Task>(crowded)) - 340) <= 1);
  CHECK(std::abs(cpu.HierarchicalLoad(driver.StateOf<fair::Task>(outsider)) - 1023) <= 1);
}

TEST_CASE("a cgroup's load on another CPU fades if its task sleeps, and goes at once if it exits") {
  const std::string plugin = EachPlugin();
  for (const bool exits : {false, true}) {
    Driver driver(plugin, {.machine = {.cpus = 2}});
    const TaskId stayer = HogIn(driver, "/g", "A", {0});
    const TaskId leaver = HogIn(driver, "/g", "B", {1});
    const fair::RunQueue& left = *driver.StateOf<fair::Task>(leaver).home;
    driver.RunFor(500ms);
    exits ? driver.Exit(leaver) : driver.Block(leaver);
    driver.RunFor(5ms);
    CHECK((CgroupAbove(driver, stayer).weight.value() >= 1022) == exits);
    CHECK((left.load() <= 2) == exits);
    driver.RunFor(600ms);
    CHECK(CgroupAbove(driver, stayer).weight.value() == 1024);
  }
}

TEST_CASE("each level divides its time by weight, and nice counts only among siblings") {
  Driver driver(EachPlugin(), {.cgroups = {{.path = "/a/x", .weight = 300}}});
  const TaskId x = HogIn(driver, "/a/x");
  const TaskId y = driver.Create("y", {.nice = -20, .cgroup = "/a/y"});
  const TaskId b = driver.Create("b", {.nice = 19, .cgroup = "/b"});
  driver.RunFor(2s);
  CHECK(HasHad(driver, x, 3.0 / 8));
  CHECK(HasHad(driver, y, 1.0 / 8));
  CHECK(HasHad(driver, b, 1.0 / 2));
}

TEST_CASE("a new weight takes effect at once") {
  Driver driver(EachPlugin());
  const TaskId inside = HogIn(driver, "/a");
  HogIn(driver, "/");
  driver.RunFor(1s);
  driver.core().SetCgroup({.path = "/a", .weight = 300});
  CHECK(CgroupAbove(driver, inside).weight.value() == 3072);
  driver.RunFor(1s);
  CHECK(HasHad(driver, inside, (0.5 + 0.75) / 2));
}

// ---- Idle cgroups ----

TEST_CASE("a CPU that runs only an idle cgroup is free, until the cgroup stops being idle") {
  Driver driver(EachPlugin(), {.cgroups = {{.path = "/idle", .idle = true}}});
  const TaskId hog = HogIn(driver, "/idle/child");
  const fair::RunQueue& cpu = *driver.StateOf<fair::Task>(hog).home;
  CHECK(cpu.free());
  driver.core().SetCgroup({.path = "/idle"});
  CHECK_FALSE(cpu.free());
}

TEST_CASE("a task preempts an idle cgroup, and a task of an idle cgroup does not preempt") {
  Driver driver(EachPlugin(), {.cgroups = {{.path = "/idle", .idle = true}}});
  const TaskId meek = HogIn(driver, "/idle", "meek");
  driver.RunFor(10100us);
  CHECK(IsAboutToPick(driver, HogIn(driver, "/", "bold")));
  driver.Block(meek);
  driver.RunFor(900ms);
  driver.Wake(meek);
  CHECK_FALSE(IsAboutToPick(driver, meek));
  CHECK(WasSaid(driver, "meek: its cgroup /idle is idle, and so waits behind bold"));
}

TEST_CASE("a batch task preempts an idle cgroup under eevdf only") {
  const std::string plugin = EachPlugin();
  Driver driver(plugin, {.cgroups = {{.path = "/idle", .idle = true}}});
  HogIn(driver, "/idle");
  driver.Settle();
  const TaskId batch = driver.Create("batch", {.policy = Policy{PS_POLICY_BATCH}});
  CHECK(IsAboutToPick(driver, batch) == (plugin == "eevdf"));
}

TEST_CASE("a task of the idle policy in another cgroup is outranked under cfs only") {
  const std::string plugin = EachPlugin();
  Driver driver(plugin, {.cgroups = {{.path = "/idle", .idle = true}}});
  driver.Create("lazy", {.policy = Policy{PS_POLICY_IDLE}, .cgroup = "/a"});
  driver.Settle();
  CHECK(IsAboutToPick(driver, HogIn(driver, "/idle")) == (plugin == "cfs"));
}

// ---- Quotas ----

const DriverOptions kTenthOfACpu{.cgroups = {{.path = "/a", .max = Bandwidth{10ms, 100ms}}}};

TEST_CASE(
    "a throttled cgroup's tasks drop out of the CPU's count, and their averages stand still") {
  Driver driver(EachPlugin(), kTenthOfACpu);
  const TaskId hog = HogIn(driver, "/a/child");
  const fair::Task& task = driver.StateOf<fair::Task>(hog);
  driver.RunUntil(11ms);
  CHECK(driver.Running() == "idle");
  CHECK(task.waiting());
  CHECK(task.home->idle());
  CHECK(driver.core().DumpPlugin() ==
        Has("\n  cgroup /a (throttled)\n    cgroup /a/child: weight "));
  const auto util = driver.core().UsageEstimateOf(hog);
  driver.RunUntil(99ms);
  CHECK(driver.core().UsageEstimateOf(hog) == util);
  driver.RunUntil(100ms);
  CHECK(driver.Running() == "hog");
  CHECK(driver.CpuTime(hog) == 10ms);
}

TEST_CASE("neither a wake-up beneath a throttle nor the refill preempts") {
  DriverOptions options = kTenthOfACpu;
  options.hz = 75;  // no tick falls between 94 and 106 ms
  Driver driver(EachPlugin(), options);
  HogIn(driver, "/a");
  driver.RunUntil(50ms);
  HogIn(driver, "/", "outsider");
  driver.RunUntil(60ms);
  const TaskId late = HogIn(driver, "/a", "late");
  CHECK_FALSE(IsAboutToPick(driver, late));
  driver.RunUntil(101ms);
  CHECK(driver.Running() == "outsider");
  CHECK(driver.StateOf<fair::Task>(late).home->members() == 3);
}

TEST_CASE("an idle CPU pulls no task from a throttled queue") {
  DriverOptions options = kTenthOfACpu;
  options.machine.cpus = 2;
  Driver driver(EachPlugin(), options);
  const TaskId held = HogIn(driver, "/a", "held", {0});
  driver.RunUntil(11ms);
  driver.core().SetAffinity(held, CpuSet::All(2));
  Hogs(driver, 2, {0});
  driver.RunUntil(99ms);
  CHECK(HomeOf(driver, held) == 0);
}

// ---- Moves ----

TEST_CASE("a task competes in the cgroup that it has moved to, whatever its state was") {
  for (const std::string state : {"running", "waiting", "asleep"}) {
    CAPTURE(state);
    for (const char* plugin : {"cfs", "eevdf"}) {
      Driver driver(plugin);
      const TaskId mover = HogIn(driver, "/a", "mover");
      const TaskId stayer = HogIn(driver, "/a");
      const TaskId host = HogIn(driver, "/b");
      driver.RunUntil(1s);
      while ((driver.Running() == "mover") != (state != "waiting")) driver.RunFor(1ms);
      if (state == "asleep") driver.Block(mover);
      driver.core().MoveToCgroup(mover, "/b");
      if (state == "asleep") driver.Wake(mover);
      driver.RunUntil(2s);
      CHECK(HasHad(driver, mover, 0.25));
      CHECK(HasHad(driver, stayer, (0.25 + 0.5) / 2));
      CHECK(HasHad(driver, host, (0.5 + 0.25) / 2));
    }
  }
}

TEST_CASE("a cgroup that is removed leaves neither an entity nor load behind") {
  Driver driver(EachPlugin(), {.machine = {.cpus = 2}});
  const TaskId inside = HogIn(driver, "/a", "inside", {0});
  const TaskId outside = HogIn(driver, "/", "outside", {0});
  driver.RunFor(500ms);
  while (driver.Running() != "inside") driver.RunFor(1ms);
  driver.RunFor(900us);
  driver.Exit(inside);
  REQUIRE(driver.core().RemoveCgroup("/a").ok());
  CHECK(driver.Running() == "outside");
  const fair::RunQueue& cpu = *driver.StateOf<fair::Task>(outside).home;
  CHECK(cpu.root().members() == 1);
  CHECK(std::abs(cpu.load() - 1024) <= 2);
}

// ---- Other classes ----

TEST_CASE("a cgroup is not charged while a deadline task has its CPU") {
  Driver driver(EachPlugin());
  const TaskId sleeper = HogIn(driver, "/a", "sleeper");
  HogIn(driver, "/a");
  while (driver.Running() != "sleeper") driver.RunFor(1ms);
  driver.Block(sleeper);
  const fair::VirtualTime before = CgroupAbove(driver, sleeper).vruntime;
  const TaskId urgent =
      driver.Create("urgent", {.policy = Policy{PS_POLICY_DEADLINE, 0, {50ms, 1s, 1s}}});
  driver.RunFor(20ms);
  driver.Wake(sleeper);
  CHECK(WasSaid(driver, "sleeper: waits on CPU 0, which a real-time or deadline task has taken"));
  driver.Exit(urgent);
  CHECK(driver.Running() != "idle");
  CHECK(CgroupAbove(driver, sleeper).vruntime - before < 1'000'000);
}

}  // namespace
}  // namespace plugsched
