#include "framework/sim/handovers.h"

#include "framework/core/plugin_loader.h"
#include "framework/model/status.h"

namespace plugsched {

bool NamesUnusedFile(const SchedulerSwitch& change, const Workload& workload) {
  return change.scheduler && IsPluginFile(change.scheduler->value) &&
         change.time >= workload.duration.value_or(kNever);
}

absl::StatusOr<std::vector<PlannedHandover>> PlanHandovers(
    const Workload& workload, const Plugin& first, const std::vector<Setting>& first_tunables) {
  std::vector<PlannedHandover> plan;
  std::vector<Setting> so_far;
  Plugin plugin = first;
  for (const SchedulerSwitch& change : workload.switches) {
    if (change.scheduler) {
      if (NamesUnusedFile(change, workload)) break;
      const Setting& named = *change.scheduler;
      PS_ASSIGN_OR_RETURN(plugin, named.value == first.name()
                                      ? first
                                      : FindPluginNamedAt(named.value, named.origin));
    }
    so_far.insert(so_far.end(), change.tunables.begin(), change.tunables.end());
    const bool only_tunes = !change.scheduler && !change.tunables.empty();
    if (only_tunes && TunablesOf(plugin.name(), change.tunables).empty()) continue;

    std::vector<Setting> tunables = plugin.name() == first.name()
                                        ? first_tunables
                                        : TunablesOf(plugin.name(), workload.tunables);
    for (const Setting& later : TunablesOf(plugin.name(), so_far)) tunables.push_back(later);
    plan.push_back({change.time, plugin, tunables});
  }
  return plan;
}

}  // namespace plugsched
