// Where a new task goes, or one that has called exec.
#include <algorithm>

#include "schedulers/fair/group_load.h"
#include "schedulers/fair/placement.h"

namespace plugsched::fair {
namespace {

LoadSums SumAllowed(const System& system, const Domain& group, const Task& task) {
  if (!task.restricted()) return SumsOf(system, group);
  LoadSums sums;
  for (const Cpu cpu : group.cpus) {
    if (task.MayRunOn(cpu)) sums.Add(SumsOf(system, *system.domains().Of(cpu).cpu));
  }
  return sums;
}

// The CPUs of a group that the task may use, as they would be without it.
GroupLoad LoadSeenByFork(const System& system, const Domain& group, const Task& task,
                         Cpu unseen_parents_cpu) {
  const auto is_counted = [&](Cpu cpu) {
    return task.MayRunOn(cpu) && system.domains().Holds(group, cpu);
  };
  GroupLoad sum{SumAllowed(system, group, task), &group};
  if (unseen_parents_cpu != kNoCpu && is_counted(unseen_parents_cpu)) {
    ++sum.tasks;
    if (system.queue(unseen_parents_cpu).idle()) --sum.idle_cpus;
  }
  if (task.home != nullptr && is_counted(task.home->cpu())) {
    const RunQueue& queue = *task.home;
    --sum.tasks;
    --sum.members;
    if (queue.tasks() == 1) ++sum.idle_cpus;
    sum.load -= std::min(queue.load(), queue.LoadOf(task));
    sum.runnable -= std::min(queue.averages().runnable(), task.averages.runnable());
    sum.util -= queue.util() - queue.UtilWithout(task);
  }
  sum.Classify(/*counts_misfits=*/group.parent->mixed(), /*counts_shared_cores=*/false);
  return sum;
}

bool IsRankedByLoad(const GroupLoad& group) {
  return group.rank == GroupClass::kFull || group.rank == GroupClass::kOverloaded;
}

bool IsIdler(const GroupLoad& group, const GroupLoad& best) {
  if (group.rank != best.rank) return group.rank < best.rank;
  if (group.rank == GroupClass::kSpare) {
    return group.idle_cpus != best.idle_cpus ? group.idle_cpus > best.idle_cpus
                                             : group.util < best.util;
  }
  return IsRankedByLoad(group) && group.MeanLoad() < best.MeanLoad();
}

bool IsWorthLeaving(const GroupLoad& local, const GroupLoad& other) {
  if (local.cpus == 0) return true;
  if (local.rank != other.rank) return other.rank < local.rank;
  if (local.rank == GroupClass::kSpare) {
    const int more_idle = other.idle_cpus - local.idle_cpus;
    return more_idle > 0 && !IsTolerated(*local.group, local.tasks, more_idle);
  }
  const Domain& domain = *local.group->parent;
  const int64_t least_numa_gap =
      kFullScale * (domain.margin_percent - kWholePercent) / kWholePercent;
  return IsRankedByLoad(local) &&
         kWholePercent * local.MeanLoad() > domain.margin_percent * other.MeanLoad() &&
         (domain.level != Domain::Level::kNuma ||
          local.MeanLoad() - other.MeanLoad() > least_numa_gap);
}

// Another group to move to, or nullptr to stay.
const Domain* BetterGroup(const System& system, const Task& task, const Domain& local,
                          Cpu unseen_parents_cpu) {
  GroupLoad idlest;
  local.ForEachSibling([&](const Domain& sibling) {
    const GroupLoad group = LoadSeenByFork(system, sibling, task, unseen_parents_cpu);
    if (group.cpus > 0 && (idlest.cpus == 0 || IsIdler(group, idlest))) idlest = group;
  });
  if (idlest.group == nullptr) return nullptr;
  const GroupLoad own = LoadSeenByFork(system, local, task, unseen_parents_cpu);
  return IsWorthLeaving(own, idlest) ? idlest.group : nullptr;
}

// The group has a CPU that the task may use.
Cpu ChooseCpu(const System& system, const Task& task, const Domain& group) {
  const auto is_better = [](const RunQueue& queue, const RunQueue& best) {
    if (queue.idle() != best.idle()) return queue.idle();
    // The CPU that went idle last has the warmest cache and the lightest sleep.
    return queue.idle() ? queue.idle_since_ns() > best.idle_since_ns() : queue.load() < best.load();
  };
  Cpu best = kNoCpu;
  for (const Cpu cpu : group.cpus) {
    if (!task.MayRunOn(cpu)) continue;
    const RunQueue& queue = system.queue(cpu);
    if (queue.free() && !queue.idle()) return cpu;
    if (best == kNoCpu || is_better(queue, system.queue(best))) best = cpu;
  }
  return best;
}

}  // namespace

Cpu CpuForForkOrExec(const System& system, const Task& task, Cpu here, bool has_unseen_parent) {
  if (task.pinned) return task.allowed().First();
  ReviewTakenCpus(system, system.domains().root());
  Cpu cpu = here;
  for (const Domain* domain = &system.domains().root(); domain->size() > 1;) {
    const Domain& local = system.domains().GroupOf(cpu, *domain);
    const Domain* better = BetterGroup(system, task, local, has_unseen_parent ? here : kNoCpu);
    if (better != nullptr) cpu = ChooseCpu(system, task, *better);
    domain = better != nullptr ? better : &local;
  }
  return cpu;
}

}  // namespace plugsched::fair
