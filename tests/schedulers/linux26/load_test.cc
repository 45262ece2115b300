// The arithmetic of domains, loads, imbalance and placement, on machines that stand still.
#include <array>
#include <utility>
#include <vector>

#include "framework/model/machine.h"
#include "schedulers/linux26/imbalance.h"
#include "schedulers/linux26/placement.h"
#include "tests/support/driver.h"

namespace plugsched::linux26 {
namespace {

// Services that offer a topology and nothing else.
struct Stage {
  Stage(const Topology& topology, bool weighted_balance) : weighted(weighted_balance) {
    for (const CpuPlace& place : topology) {
      cpus.push_back({.id = static_cast<Cpu>(cpus.size()), .core = place.core, .node = place.node});
    }
    for (const ps_cpu& cpu : cpus) views.push_back(&cpu);
    raw.core = reinterpret_cast<ps_core*>(this);
    raw.cpu_count = static_cast<int>(cpus.size());
    raw.cpus = views.data();
    raw.declare_tunable = [](ps_core* core, const ps_tunable* /*tunable*/, int64_t* value) {
      *value = reinterpret_cast<Stage*>(core)->weighted ? 1 : 0;
    };
  }

  bool weighted;
  std::vector<ps_cpu> cpus;
  std::vector<const ps_cpu*> views;
  ps_services raw{};
};

struct Still {
  // With that many nice-0 tasks on each CPU, and settled averages.
  explicit Still(const std::vector<int>& counts, Machine machine = {}, bool weighted = false)
      : Still((machine.cpus = static_cast<int>(counts.size()), machine.Layout()), weighted) {
    for (Cpu cpu = 0; cpu < machine.cpus; ++cpu) {
      Add(cpu, counts[cpu]);
      while (!loads.IsSettled(cpu)) loads.UpdateAverages(cpu);
    }
  }
  Still(const Topology& topology, bool weighted) : stage(topology, weighted) {}

  void Add(Cpu cpu, int count, int nice = 0) {
    Task task;
    task.home = cpu;
    task.linux_nice = nice;
    for (int added = 0; added < count; ++added) loads.Add(task);
  }

  // In the CPU's largest domain.
  Imbalance SeenFrom(Cpu cpu) {
    return finder.Find(domains.Of(cpu).back(), loads.TasksOn(cpu) == 0 ? Mode::kIdle : Mode::kBusy);
  }

  // A task that may run anywhere.
  const Task& TaskOn(Cpu cpu) {
    Task& task = driver.StateOf<Task>(driver.Create("task", {.blocked = true}));
    task.home = cpu;
    return task;
  }

  Stage stage;
  sdk::Services services{stage.raw};
  Domains domains{services};
  Loads loads{services, domains};
  ImbalanceFinder finder{domains, loads};
  Placement placement{domains, loads};
  Driver driver{"ingosched"};
};

std::vector<Tier> TiersOf(const Still& still, Cpu cpu) {
  std::vector<Tier> tiers;
  for (const Domain& domain : still.domains.Of(cpu)) tiers.push_back(domain.tier);
  return tiers;
}

TEST_CASE("a level that adds no CPUs is dropped") {
  CHECK(TiersOf(Still({0}), 0).empty());
  CHECK(TiersOf(Still({0, 0}), 0) == std::vector{Tier::kProcessors});
  CHECK(TiersOf(Still({0, 0}, {.cpus_per_core = 2}), 0) == std::vector{Tier::kSiblings});

  const Still partial({0, 0, 0, 0, 0}, {.cpus_per_core = 2, .cpus_per_node = 4});
  CHECK(TiersOf(partial, 0) == std::vector{Tier::kSiblings, Tier::kProcessors, Tier::kNodes});
  CHECK(TiersOf(partial, 4) == std::vector{Tier::kNodes});
}

TEST_CASE("a second thread adds a tenth to a core's power, and a node has that of its cores") {
  const Still still({0, 0, 0, 0, 0}, {.cpus_per_core = 2, .cpus_per_node = 4});
  CHECK(still.domains.Of(0)[0].local().power == 128);
  CHECK(still.domains.Of(0)[1].local().power == 140);
  CHECK(still.domains.Of(0)[2].local().power == 280);
  CHECK(still.domains.Of(4)[0].local().power == 128);
}

TEST_CASE("siblings need not have neighbouring numbers") {
  const Still still(Topology{{.core = 0}, {.core = 1}, {.core = 0}, {.core = 1}}, false);
  const auto siblings = still.domains.SiblingsOf(3);
  CHECK(std::vector(siblings.begin(), siblings.end()) == std::vector{1, 3});
  CHECK(still.domains.Joining(0, 2).tier == Tier::kSiblings);
  CHECK(still.domains.Joining(0, 1).tier == Tier::kProcessors);
}

TEST_CASE("the averages approach the load by halves and by quarters") {
  Still still({0, 0});
  still.Add(0, 1);
  std::vector<int64_t> halves;
  std::vector<int64_t> quarters;
  for (int tick = 0; tick < 8; ++tick) {
    still.loads.UpdateAverages(0);
    halves.push_back(still.loads.Low(0, {.index = 2}));
    if (tick < 4) quarters.push_back(still.loads.Low(0, {.index = 3}));
    CHECK(still.loads.High(0, {.index = 3}) == 128);
  }
  CHECK(halves == std::vector<int64_t>{64, 96, 112, 120, 124, 126, 127, 128});
  CHECK(quarters == std::vector<int64_t>{32, 56, 74, 88});
}

TEST_CASE("the tasks that CPU 0 wants, without and with weighting") {
  struct Example {
    std::vector<int> counts;
    int plain;
    int weighted;
    int cpus_per_core = 1;
  };
  for (const Example& example : std::vector<Example>{
           {.counts = {0, 1}, .plain = 0, .weighted = 0},
           {.counts = {0, 2}, .plain = 1, .weighted = 20},
           {.counts = {1, 2}, .plain = 0, .weighted = 10},
           {.counts = {1, 3}, .plain = 1, .weighted = 20},
           {.counts = {2, 4}, .plain = 1, .weighted = 20},
           {.counts = {0, 6}, .plain = 3, .weighted = 60},
           {.counts = {4, 5}, .plain = 0, .weighted = 0},
           {.counts = {1, 1, 1, 2}, .plain = 0, .weighted = 5},
           {.counts = {1, 1, 1, 2, 1, 1, 1, 1}, .plain = 0, .weighted = 2},
           {.counts = {0, 0, 1, 1}, .plain = 1, .weighted = 1, .cpus_per_core = 2}}) {
    INFO("tasks on each CPU: ", example.counts);
    const Machine machine{.cpus_per_core = example.cpus_per_core};
    CHECK(Still(example.counts, machine).SeenFrom(0).tasks == example.plain);
    CHECK(Still(example.counts, machine, true).SeenFrom(0).tasks == example.weighted);
  }
}

TEST_CASE("of equally loaded groups, the source is the next in cyclic order") {
  std::vector<int> counts(100, 0);
  counts[5] = counts[40] = counts[98] = 3;
  Still still(counts);
  CHECK(still.SeenFrom(0).source == 5);
  CHECK(still.SeenFrom(6).source == 40);
  CHECK(still.SeenFrom(41).source == 98);
  CHECK(still.SeenFrom(99).source == 5);

  // A new load counts only once the average has seen it.
  still.Add(70, 4);
  CHECK(still.SeenFrom(0).source == 5);
  still.loads.UpdateAverages(70);
  CHECK(still.SeenFrom(0).source == 70);
}

TEST_CASE("on a wide and nearly empty machine the mean rounds to nothing, and nothing moves") {
  std::vector<int> counts(256, 0);
  counts[1] = 2;
  CHECK(Still(counts).SeenFrom(0).tasks == 1);
  counts.push_back(0);
  CHECK(Still(counts).SeenFrom(0).balanced());
}

TEST_CASE("a task woken from CPU 0 follows its waker if that evens the load or frees the CPU") {
  const auto destination = [](int tasks_at_home, bool waker_will_sleep) {
    Still still({1, tasks_at_home});
    return still.placement.AtWakeUp(still.TaskOn(1), 0, waker_will_sleep);
  };
  CHECK(destination(0, false) == 1);
  CHECK(destination(0, true) == 0);
  CHECK(destination(1, false) == 1);
  CHECK(destination(1, true) == 0);
  CHECK(destination(2, false) == 0);
}

TEST_CASE("across nodes a task follows only a less loaded waker") {
  Still even({1, 1}, {.cpus_per_node = 1});
  CHECK(even.placement.AtWakeUp(even.TaskOn(1), 0, true) == 1);
  Still uneven({1, 2}, {.cpus_per_node = 1});
  CHECK(uneven.placement.AtWakeUp(uneven.TaskOn(1), 0, false) == 0);
}

TEST_CASE("exec moves a task from CPU 0 to a clearly less loaded one") {
  const auto destination = [](const std::vector<int>& counts, const Machine& machine = {}) {
    Still still(counts, machine);
    return still.placement.AtExec(still.TaskOn(0));
  };
  CHECK(destination({2, 1}) == 1);
  CHECK(destination({1, 1}) == 0);
  CHECK(destination({1, 0}) == 1);
  // The idler node, and in it the idler core, though the other has the first idle CPU.
  CHECK(destination({2, 2, 2, 2, 0, 3, 1, 1}, {.cpus_per_core = 2, .cpus_per_node = 4}) == 6);
}

}  // namespace
}  // namespace plugsched::linux26
