// The Mutator's changes to cgroups, quotas and reservations.
#include <array>

#include "framework/study/hunt/mutator.h"

namespace plugsched {

void Mutator::ChangeLimits(Workload& workload) {
  TaskSpec& task = AnyOf(workload.tasks);
  if (OneIn(4)) {
    ChangeReservation(task);
    return;
  }
  if (!task.properties.cgroup || OneIn(3)) ChangeCgroupOf(task, workload);
  const std::string path = task.properties.cgroup.value_or(std::string(kRootCgroup));
  if (path == kRootCgroup) return;
  auto cgroup = std::ranges::find(workload.cgroups, path, &CgroupSpec::path);
  if (cgroup == workload.cgroups.end()) cgroup = workload.cgroups.insert(cgroup, {.path = path});
  ChangeSettings(*cgroup);
}

// The task goes to the root, to another task's cgroup, or to one of a few fixed paths.
void Mutator::ChangeCgroupOf(TaskSpec& task, Workload& workload) {
  static constexpr std::array kPaths{"/a", "/b", "/a/c"};
  std::optional<std::string>& cgroup = task.properties.cgroup;
  if (cgroup && OneIn(2)) {
    cgroup.reset();
    return;
  }
  const std::optional<std::string> neighbour = AnyOf(workload.tasks).properties.cgroup;
  cgroup = neighbour && neighbour != cgroup ? *neighbour : AnyOf(kPaths);
}

void Mutator::ChangeSettings(CgroupSpec& cgroup) {
  static constexpr std::array kWeights{10, 30, kDefaultCgroupWeight, 300, 1000, kMaxCgroupWeight};
  switch (random_.Between(0, 7)) {
    case 0:
    case 1:
    case 2:
      cgroup.idle = false;
      cgroup.weight = AnyOf(kWeights);
      break;
    case 3:
      cgroup.idle = !cgroup.idle;
      cgroup.weight = kDefaultCgroupWeight;
      break;
    case 4:
      if (cgroup.max) cgroup.burst = cgroup.burst > Duration(0) ? Duration(0) : cgroup.max->quota;
      break;
    default:
      cgroup.burst = {};
      cgroup.max = cgroup.max && OneIn(3) ? std::nullopt : std::optional(RandomBandwidth());
  }
}

void Mutator::ChangeReservation(TaskSpec& task) {
  std::optional<Policy>& policy = task.properties.policy;
  if (policy && policy->deadline() && OneIn(2)) {
    policy.reset();
    return;
  }
  const auto [runtime, period] = RandomBandwidth();
  policy = {.kind = PS_POLICY_DEADLINE, .reservation = {runtime, period, period}};
}

// The numbers are round, because simplifying a result does not change them.
Bandwidth Mutator::RandomBandwidth() {
  static constexpr std::array kPeriodsMs{10, 20, 100, 100, 500};
  const Duration period = std::chrono::milliseconds(AnyOf(kPeriodsMs));
  return {period * random_.Between(1, 8) / 10, period};
}

}  // namespace plugsched
