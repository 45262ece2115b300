// Cgroups in the core and in the SDK: the tree, its CPUs, moves, and the notices that a plugin
// gets.
#include "tests/core/probe.h"

namespace plugsched {
namespace {

// Logs its notices of cgroups. It runs the first waiting task, even a throttled one.
struct Careless final : sdk::Scheduler<sdk::Task, sdk::Cgroup> {
  static constexpr sdk::About kAbout{"careless"};
  using Scheduler::Scheduler;

  sdk::Task* Pick(Cpu cpu, sdk::Task* current, uint32_t /*reason*/) override {
    return current != nullptr ? current : queue.PopFirstAllowed(cpu);
  }
  void Enqueue(sdk::Task& task, const ps_enqueue_event& event) override {
    if (event.reason == PS_ENQUEUE_DISPLACED) log += sdk::Text(task.name(), " displaced; ");
    queue.PushBack(task);
    WakeIdleCpu(task);
  }
  void Dequeue(sdk::Task& task, const ps_dequeue_event& event) override {
    if (event.was_running == 0) queue.Remove(task);
  }
  void TaskChanged(sdk::Task& task, const ps_change_event& event) override {
    if (event.change != PS_CHANGE_CGROUP) return;
    log += sdk::Text(task.name(), " from ", event.old_cgroup->path, " to ", CgroupOf(task).path(),
                     "; ");
  }
  void CgroupCreated(sdk::Cgroup& cgroup) override { Note("created", cgroup); }
  void CgroupChanged(sdk::Cgroup& cgroup) override { Note("changed", cgroup); }
  void CgroupReleased(sdk::Cgroup& cgroup) override { Note("released", cgroup); }
  void CgroupThrottled(sdk::Cgroup& cgroup, Cpu cpu, bool throttled) override {
    Note(throttled && cgroup.IsThrottledOn(cpu) ? "throttled" : "unthrottled", cgroup);
  }
  void Note(const char* what, const sdk::Cgroup& cgroup) {
    log += sdk::Text(what, " ", cgroup.path(), " ", cgroup.shares(), "; ");
  }

  sdk::Queue<sdk::Task> queue;
  std::string log;
};

// The plugin that docs/plugins.md outlines: one flat queue, charged by hierarchical shares.
struct FlatTask : sdk::Task {
  double vruntime = 0;
};

struct Flattening final : sdk::Scheduler<FlatTask, sdk::Cgroup> {
  static constexpr sdk::About kAbout{"flattening"};
  static constexpr int kWeight = 1024;
  using Scheduler::Scheduler;

  void Enqueue(FlatTask& task, const ps_enqueue_event& event) override {
    if (event.reason != PS_ENQUEUE_DISPLACED) CgroupOf(task).AddWeight(kWeight);
    queue.PushBack(task);
    WakeIdleCpu(task);
  }
  void Dequeue(FlatTask& task, const ps_dequeue_event& event) override {
    CgroupOf(task).RemoveWeight(kWeight);
    if (event.was_running == 0) queue.Remove(task);
  }
  void TaskChanged(FlatTask& task, const ps_change_event& event) override {
    if (event.change != PS_CHANGE_CGROUP || !task.runnable()) return;
    CgroupOf(event.old_cgroup).RemoveWeight(kWeight);
    CgroupOf(task).AddWeight(kWeight);
  }
  void Tick(Cpu cpu, FlatTask* current) override {
    if (current == nullptr) return;
    current->vruntime += 1 / CgroupOf(*current).ShareOf(kWeight);
    Reschedule(cpu);
  }
  FlatTask* Pick(Cpu /*cpu*/, FlatTask* current, uint32_t /*reason*/) override {
    if (current != nullptr) queue.PushBack(*current);
    FlatTask* next = queue.front();
    for (FlatTask& task : queue) next = task.vruntime < next->vruntime ? &task : next;
    if (next != nullptr) queue.Remove(*next);
    return next;
  }

  sdk::Queue<FlatTask> queue;
};

template <class Scheduler>
Plugin PluginOf() {
  return Ok(Plugin::FromTable(sdk::TableOf<Scheduler>()));
}

std::vector<Cpu> AllowedCpus(Driver& driver, TaskId task) {
  std::vector<Cpu> cpus;
  for (const Cpu cpu : CpuSpan(driver.core().task(task).view.allowed)) cpus.push_back(cpu);
  return cpus;
}

TEST_CASE("a weight becomes shares on the scale of nice") {
  CHECK(CgroupSpec{.weight = 1}.Shares() == 10);
  CHECK(CgroupSpec{.weight = 39}.Shares() == 399);
  CHECK(CgroupSpec{.weight = 10'000}.Shares() == 102'400);
  CHECK(CgroupSpec{.idle = true}.Shares() == 3);
}

TEST_CASE("paths form a tree") {
  CHECK(IsInCgroup("/web/api", "/web"));
  CHECK(IsInCgroup("/web", "/"));
  CHECK_FALSE(IsInCgroup("/website", "/web"));
  CHECK(ParentOfCgroup("/web") == "/");
  CHECK(PrecedesInTree("/web/api", "/web-old"));
}

TEST_CASE("a plugin hears of parents first, and of every change, move and removal") {
  Driver driver(PluginOf<Careless>(), {.cgroups = {{.path = "/a/b", .weight = 200}}});
  const TaskId task = driver.Create("task", {.cgroup = "/a/b"});
  driver.core().SetCgroup({.path = "/a", .idle = true});
  CHECK_FALSE(driver.core().RemoveCgroup("/a/b").ok());
  driver.core().MoveToCgroup(task, "/a");
  CHECK(driver.core().RemoveCgroup("/a/b").ok());
  CHECK(driver.Instance<Careless>().log ==
        "created / 1024; created /a 1024; created /a/b 2048; changed /a 3; task from /a/b to /a; "
        "released /a/b 2048; ");
}

TEST_CASE("a plugin that knows no cgroups hears nothing of a move") {
  Probed test;
  const TaskId task = test.Create("task");
  test.Log();
  test.core().MoveToCgroup(task, "/a");
  CHECK(test.Log().empty());
  CHECK(std::string(test.core().task(test.Fork(task, "child")).view.cgroup->path) == "/a");
}

TEST_CASE("a plugin with the throttle hook gets its task back first, and must not pick it") {
  Driver driver(PluginOf<Careless>(), {.cgroups = {{.path = "/a", .max = Bandwidth{2ms, 100ms}}}});
  driver.Create("hog", {.cgroup = "/a"});
  CHECK_THROWS_WITH(driver.RunFor(5ms),
                    doctest::Contains(R"(named task "hog", whose cgroup "/a" is throttled there)"));
  CHECK(driver.Instance<Careless>().log == Has{"hog displaced; throttled /a 1024; "});
}

TEST_CASE("a task may use the part of its affinity that lies within its cgroup's CPUs") {
  Driver driver("round_robin", {.machine = {.cpus = 4},
                                .cgroups = {{.path = "/a", .cpus = {0, 1, 2}},
                                            {.path = "/a/overlap", .cpus = {2, 3}},
                                            {.path = "/a/outside", .cpus = {3}}}});
  const TaskId task = driver.Create("task", {.cpus = {1, 3}, .cgroup = "/a"});
  CHECK(AllowedCpus(driver, task) == std::vector{1});
  CHECK(driver.core().CheckAffinity(task).ok());
  driver.core().MoveToCgroup(task, "/a/overlap");
  CHECK(driver.CpuOf(task) == 2);
  CHECK_FALSE(driver.core().CheckAffinity(task).ok());
  driver.core().MoveToCgroup(task, "/");
  CHECK(AllowedCpus(driver, task) == std::vector{1, 3});
  CHECK(AllowedCpus(driver, driver.Create("other", {.cgroup = "/a/outside"})) ==
        std::vector{0, 1, 2});
}

TEST_CASE("a cgroup's CPU time is what its tasks used while they were beneath it") {
  Driver driver("round_robin");
  const TaskId task = driver.Create("task", {.cgroup = "/a/b"});
  driver.RunFor(3ms);
  driver.core().MoveToCgroup(task, "/a");
  driver.RunFor(4ms);
  driver.core().MoveToCgroup(task, "/c");
  driver.RunFor(5ms);
  std::string figures;
  for (const RunResult result = Ok(driver.core().Finish());
       const CgroupResult& cgroup : result.cgroups)
    figures += sdk::Text(cgroup.settings.path, "=", cgroup.run / 1ms, " ");
  CHECK(figures == "/a=7 /a/b=3 /c=5 ");
}

TEST_CASE("the SDK's shares let a flat queue honour the weights of a tree") {
  Driver driver(PluginOf<Flattening>(),
                {.cgroups = {{.path = "/a", .weight = 300}, {.path = "/a/y", .weight = 200}}});
  const TaskId root = driver.Create("root");
  const TaskId x = driver.Create("x", {.cgroup = "/a/x"});
  const TaskId y = driver.Create("y", {.cgroup = "/a/y"});
  const TaskId moved = driver.Create("moved");
  driver.core().MoveToCgroup(moved, "/a/y");
  driver.Block(driver.Create("sleeper", {.cgroup = "/b"}));
  driver.RunFor(400ms);
  // /a has 3/4, which /a/x and /a/y divide as 1 to 2.
  for (const TaskId task : {root, x, y, moved}) CHECK(driver.CpuTime(task) == 100ms);
}

}  // namespace
}  // namespace plugsched
