#include "framework/study/hunt/entitlement.h"

#include <algorithm>
#include <cmath>

#include "framework/study/hunt/harm.h"
#include "framework/study/hunt/ideal.h"

namespace plugsched {
namespace {

double WeightOf(const TaskResult& task) {
  return kNiceZeroWeight * std::pow(kNiceStep, -task.nice);
}

// The weight of the cgroup's own tasks, and of each child that has tasks.
double WeightWithin(const RunResult& run, std::string_view path) {
  double weight = 0;
  for (const TaskResult& task : run.tasks) {
    if (task.cgroup == path && !IsShortLived(run, task)) weight += WeightOf(task);
  }
  for (const CgroupResult& cgroup : run.cgroups) {
    const CgroupSpec& child = cgroup.settings;
    if (ParentOfCgroup(child.path) == path && WeightWithin(run, child.path) > 0)
      weight += child.Shares();
  }
  return weight;
}

}  // namespace

CgroupWeights CgroupWeightsUnder(const Plugin& tested, const Plugin& reference) {
  const bool honoured = HonoursCgroupWeights(tested);
  if (honoured != HonoursCgroupWeights(reference)) return CgroupWeights::kHonouredByOne;
  return honoured ? CgroupWeights::kHonouredByBoth : CgroupWeights::kIgnoredByBoth;
}

// A result has only a task's last cgroup, but a cgroup that tasks have left still has their time.
bool SpansCgroups(const RunResult& run) {
  Duration total{};
  for (const TaskResult& task : run.tasks) {
    if (task.cgroup != run.tasks.front().cgroup) return true;
    total += task.run;
  }
  return std::ranges::any_of(run.cgroups, [&](const CgroupResult& cgroup) {
    return cgroup.run > Duration(0) && cgroup.run < total;
  });
}

bool IsInIdleCgroup(const RunResult& run, const TaskResult& task) {
  return std::ranges::any_of(run.cgroups, [&](const CgroupResult& cgroup) {
    return cgroup.settings.idle && IsInCgroup(task.cgroup, cgroup.settings.path);
  });
}

bool IsShortLived(const RunResult& run, const TaskResult& task) {
  return task.end.value_or(run.elapsed) - task.start < run.elapsed / 100;
}

double ShareByWeight(const RunResult& run, const TaskResult& task, CgroupWeights weights) {
  double share = 100 * run.cpus * WeightOf(task);
  if (weights != CgroupWeights::kHonouredByBoth) {
    double total = 0;
    for (const TaskResult& other : run.tasks)
      total += IsShortLived(run, other) ? 0 : WeightOf(other);
    return share / total;
  }
  for (const CgroupResult& cgroup : run.cgroups) {
    if (IsInCgroup(task.cgroup, cgroup.settings.path))
      share *= cgroup.settings.Shares() / WeightWithin(run, cgroup.settings.path);
  }
  return share / WeightWithin(run, kRootCgroup);
}

Duration ReservedRuntime(const RunResult& run) {
  Duration runtime{};
  for (const TaskResult& task : run.tasks) runtime += task.policy.reservation.runtime;
  return runtime;
}

}  // namespace plugsched
