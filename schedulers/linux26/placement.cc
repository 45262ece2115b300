#include "schedulers/linux26/placement.h"

#include <algorithm>
#include <tuple>

namespace plugsched::linux26 {

Cpu Placement::PreferIdleSibling(const Task& task, Cpu candidate) const {
  if (loads_.IsIdle(candidate)) return candidate;
  for (const Cpu sibling : domains_.SiblingsOf(candidate)) {
    if (loads_.IsIdle(sibling) && task.MayRunOn(sibling)) return sibling;
  }
  return candidate;
}

bool Placement::FollowsWaker(Cpu home, Cpu waking_cpu, bool synchronous) const {
  const Rules& rules = *domains_.Joining(waking_cpu, home).rules;
  const Gauge gauge{rules.wake_index};
  const int64_t home_load = loads_.Low(home, gauge);
  const int64_t waking_load = loads_.High(waking_cpu, gauge);
  const int margin_percent = rules.half_threshold_percent();

  if (rules.wakes_affine) {
    const int64_t staying_load = waking_load - (synchronous ? kTaskLoad : 0);
    const bool both_nearly_idle =
        staying_load <= home_load && staying_load + loads_.High(home, gauge) <= kTaskLoad;
    const bool stays_balanced = 100 * (staying_load + kTaskLoad) <= margin_percent * home_load;
    if (both_nearly_idle || stays_balanced) return true;
  }
  return rules.wakes_to_balance && margin_percent * waking_load <= 100 * home_load;
}

// From the largest domain inward, each step starting at the CPU that the one before it chose.
Cpu Placement::Descend(const Task& task, bool forking) const {
  Cpu candidate = task.home;
  for (const Tier tier : {Tier::kNodes, Tier::kProcessors, Tier::kSiblings}) {
    const std::span<const Domain> chain = domains_.Of(candidate);
    const auto domain = std::ranges::find(chain, tier, &Domain::tier);
    if (domain == chain.end() || (forking && !domain->rules->balances_at_fork)) continue;
    if (const Group* group = IdlerGroup(task, *domain)) candidate = IdlestCpu(task, *group);
  }
  return candidate;
}

// The least loaded other group that the task may use, if it is enough of a gain on the local one.
const Group* Placement::IdlerGroup(const Task& task, const Domain& domain) const {
  const Gauge gauge{domain.rules->fork_exec_index};
  const Group* idlest = nullptr;
  int64_t least_load = 0;
  for (size_t step = 1; step < domain.groups.size(); ++step) {
    const Group& group = domain.groups[(domain.local_index + step) % domain.groups.size()];
    if (std::ranges::none_of(group.cpus, [&](Cpu cpu) { return task.MayRunOn(cpu); })) continue;
    const int64_t load = PerUnitPower(loads_.HighSum(group, gauge), group.power);
    if (idlest == nullptr || load < least_load) {
      idlest = &group;
      least_load = load;
    }
    if (least_load == 0) break;
  }
  const Group& local = domain.local();
  const int64_t local_load = PerUnitPower(loads_.LowSum(local, gauge), local.power);
  return 100 * local_load >= domain.rules->half_threshold_percent() * least_load ? idlest : nullptr;
}

Cpu Placement::IdlestCpu(const Task& task, const Group& group) const {
  return std::ranges::min(group.cpus, {}, [&](Cpu cpu) {
    return std::tuple(!task.MayRunOn(cpu), loads_.Low(cpu, {}), cpu);
  });
}

}  // namespace plugsched::linux26
