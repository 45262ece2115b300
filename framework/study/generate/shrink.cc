// The shrinker tries the largest reductions first, and starts again after each success.
#include "framework/study/generate/shrink.h"

#include <algorithm>
#include <array>
#include <set>

#include "framework/report/workload_toml.h"
#include "framework/study/generate/edit.h"

namespace plugsched {
namespace {

// An edit that makes a workload smaller. It may also change nothing.
using Reduction = std::function<void(Workload&)>;

// Each of these puts one setting back to its default.
constexpr std::array<void (*)(TaskSpec&), 9> kTaskResets{
    [](TaskSpec& task) { task.properties.attributes.clear(); },
    [](TaskSpec& task) { task.properties.cgroup.reset(); },
    [](TaskSpec& task) { task.properties.cpus.reset(); },
    [](TaskSpec& task) { task.group.clear(); },
    [](TaskSpec& task) { task.kind = PS_KIND_PROCESS; },
    [](TaskSpec& task) { task.properties.nice.reset(); },
    [](TaskSpec& task) { task.properties.policy.reset(); },
    [](TaskSpec& task) { task.repeat = 1; },
    [](TaskSpec& task) { task.start = {}; }};
constexpr std::array<void (*)(Machine&), 10> kMachineResets{
    [](Machine& machine) { machine.cache_lifetime = kNever; },
    [](Machine& machine) { machine.core_refill = machine.cache_refill = machine.node_refill = {}; },
    [](Machine& machine) { machine.cpus_per_cache = kMaxCpus; },
    [](Machine& machine) { machine.cpus_per_core = 1; },
    [](Machine& machine) { machine.cpus_per_node = kMaxCpus; },
    [](Machine& machine) { machine.devices.clear(); },
    [](Machine& machine) { machine.idle_exit = {}; },
    [](Machine& machine) { machine.smt_speed = kUnitSpeed; },
    [](Machine& machine) { machine.speeds = {kUnitSpeed}; },
    [](Machine& machine) { machine.switch_cost = {}; }};
constexpr std::array<void (*)(CgroupSpec&), 5> kCgroupResets{
    [](CgroupSpec& cgroup) { cgroup.burst = {}; }, [](CgroupSpec& cgroup) { cgroup.cpus.clear(); },
    [](CgroupSpec& cgroup) { cgroup.idle = false; },
    [](CgroupSpec& cgroup) {
      cgroup.max.reset();
      cgroup.burst = {};
    },
    [](CgroupSpec& cgroup) { cgroup.weight = kDefaultCgroupWeight; }};
constexpr std::array<void (*)(Workload&), 7> kWorkloadResets{
    [](Workload& workload) { workload.deadline_hrtick = false; },
    [](Workload& workload) { workload.realtime_limit.reset(); },
    [](Workload& workload) { workload.hz = Workload().hz; },
    [](Workload& workload) {
      for (Mutex& mutex : workload.mutexes) mutex = {mutex.name};
    },
    [](Workload& workload) {
      for (Pipe& pipe : workload.pipes) pipe = {pipe.name};
    },
    [](Workload& workload) {
      for (Semaphore& semaphore : workload.semaphores) semaphore = {semaphore.name};
    },
    [](Workload& workload) { workload.switches.clear(); }};

std::vector<int> SmallerThan(int number) {
  const std::set<int> smaller{1, 2, number / 2, number - 1};
  return {smaller.lower_bound(1), smaller.lower_bound(std::max(number, 1))};
}

// Also moves every affinity to one of the CPUs that remain.
void MoveToFewerCpus(Workload& workload, int cpus) {
  workload.machine.cpus = cpus;
  workload.machine.speeds = {kUnitSpeed};
  const auto renumber = [&](Properties& properties) {
    if (properties.cpus && !properties.cpus->empty())
      properties.cpus = std::vector{properties.cpus->front() % cpus};
  };
  for (TaskSpec& task : workload.tasks) renumber(task.properties);
  std::ranges::for_each(workload.changes, renumber);
  for (CgroupSpec& cgroup : workload.cgroups) {
    if (!cgroup.cpus.empty()) cgroup.cpus = {cgroup.cpus.front() % cpus};
  }
}

// A pipe with only one end is invalid, so its reads, writes and arrivals must go together.
void RemovePipe(Workload& workload, int pipe) {
  for (TaskSpec& task : workload.tasks) {
    EraseStepsIf(task, [&](const Step& step) { return UsesPipe(step) && step.object == pipe; });
  }
  std::erase_if(workload.arrivals, [&](const Arrivals& arrivals) { return arrivals.pipe == pipe; });
}

// A lock is removed with everything up to its unlock, and an unlock is never removed alone.
std::vector<StepRange> RemovableSteps(const TaskSpec& task) {
  const std::vector<StepRange> ranges = TopLevelSteps(task);
  std::vector<StepRange> removable;
  for (auto range = ranges.begin(); range != ranges.end(); ++range) {
    const Step& first = task.steps[range->begin];
    if (first.action == Action::kUnlock) continue;
    removable.push_back(*range);
    if (first.action != Action::kLock) continue;
    const auto unlock = std::find_if(range, ranges.end(), [&](StepRange later) {
      const Step& step = task.steps[later.begin];
      return step.action == Action::kUnlock && step.object == first.object;
    });
    if (unlock != ranges.end()) removable.back().end = unlock->end;
  }
  return removable;
}

// One burst that is repeated forever is more simply written as "run forever".
void SimplifyHog(TaskSpec& task) {
  if (task.repeat != kForever || task.steps.size() != 1 || task.steps[0].action != Action::kRun)
    return;
  task.steps[0].span = Span::Exactly(kNever);
  task.repeat = 1;
}

// The simplest reservation has its deadline at the end of its period.
void SimplifyReservation(TaskSpec& task) {
  std::optional<Policy>& policy = task.properties.policy;
  if (policy) policy->reservation.deadline = policy->reservation.period;
}

void AddTaskReductions(const TaskSpec& original, int index, std::vector<Reduction>& reductions) {
  const auto add = [&](const std::function<void(TaskSpec&)>& edit) {
    reductions.emplace_back([=](Workload& workload) { edit(workload.tasks[index]); });
  };
  for (const int count : SmallerThan(original.count))
    add([=](TaskSpec& task) { SetCount(task, count); });
  for (const StepRange range : RemovableSteps(original))
    add([=](TaskSpec& task) { ReplaceSteps(task, range, {}); });
  add(SimplifyHog);
  std::ranges::for_each(kTaskResets, add);
  add(SimplifyReservation);
}

void AddCgroupReductions(const Workload& original, std::vector<Reduction>& reductions) {
  for (const CgroupSpec& cgroup : original.AllCgroups()) {
    reductions.emplace_back(
        [path = cgroup.path](Workload& workload) { RemoveCgroup(workload, path); });
  }
  for (size_t index = 0; index < original.cgroups.size(); ++index) {
    for (const auto reset : kCgroupResets)
      reductions.emplace_back([=](Workload& workload) { reset(workload.cgroups[index]); });
  }
}

std::vector<Reduction> ReductionsOf(const Workload& original) {
  std::vector<Reduction> reductions;
  const auto add = [&](const Reduction& reduction) { reductions.push_back(reduction); };
  for (int index = 0; index < std::ssize(original.tasks); ++index)
    add([=](Workload& workload) { RemoveTask(workload, index); });
  for (const TaskSpec& task : original.tasks) {
    for (const Step& step : task.steps) {
      if (step.action == Action::kRead)
        add([pipe = step.object](Workload& workload) { RemovePipe(workload, pipe); });
    }
  }
  for (int index = 0; index < std::ssize(original.arrivals); ++index)
    add([=](Workload& workload) { workload.arrivals.erase(workload.arrivals.begin() + index); });
  for (const int cpus : SmallerThan(original.machine.cpus)) {
    add([=](Workload& workload) { workload.machine.cpus = cpus; });
    add([=](Workload& workload) { MoveToFewerCpus(workload, cpus); });
  }
  for (int index = 0; index < std::ssize(original.tasks); ++index)
    AddTaskReductions(original.tasks[index], index, reductions);
  AddCgroupReductions(original, reductions);
  for (const auto reset : kMachineResets) add([=](Workload& workload) { reset(workload.machine); });
  std::ranges::for_each(kWorkloadResets, add);
  return reductions;
}

}  // namespace

Workload Shrink(Workload workload, const std::function<bool(const Workload&)>& still_shows,
                int budget) {
  std::set<std::string> tried{WorkloadToml(workload)};
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    for (const Reduction& reduce : ReductionsOf(workload)) {
      Workload edited = workload;
      reduce(edited);
      RemoveUnforkedTasks(edited);
      RemoveLooseRequests(edited);
      RemoveUnusedCgroups(edited);
      ResizeBarriers(workload, edited);
      if (!tried.insert(WorkloadToml(edited)).second) continue;
      if (budget-- == 0) return workload;
      absl::StatusOr<Workload> smaller = ReadBack(edited);
      shrunk = smaller.ok() && still_shows(*smaller);
      if (!shrunk) continue;
      workload = *std::move(smaller);
      break;
    }
  }
  return workload;
}

}  // namespace plugsched
