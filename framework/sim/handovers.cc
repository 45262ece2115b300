#include "framework/sim/handovers.h"

#include "framework/model/status.h"

namespace plugsched {

absl::StatusOr<std::vector<PlannedHandover>> PlanHandovers(
    const Workload& workload, const Plugin& first, const std::vector<Setting>& first_tunables) {
  std::vector<PlannedHandover> plan;
  std::vector<Setting> so_far;
  Plugin plugin = first;
  for (const SchedulerSwitch& change : workload.switches) {
    if (change.scheduler) {
      const std::string& selector = change.scheduler->value;
      const absl::StatusOr<Plugin> named = selector == first.name() ? first : FindPlugin(selector);
      PS_RETURN_IF_ERROR(At(change.scheduler->origin, named.status()));
      plugin = *named;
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
