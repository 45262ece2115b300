// Works out, before a run, which plugin takes over at each [[switch]] of a workload, and with what
// tunables. Tunables accumulate: each switch keeps the tunables that were set before it.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/plugin.h"
#include "framework/model/workload.h"

namespace plugsched {

struct PlannedHandover {
  Time time;
  Plugin plugin;
  std::vector<Setting> tunables;
};

// A switch that only tunes a scheduler which is not then in force is left out.
absl::StatusOr<std::vector<PlannedHandover>> PlanHandovers(
    const Workload& workload, const Plugin& first, const std::vector<Setting>& first_tunables);

// Whether the switch names a plugin file but comes after the end of the run. Such a file is not
// loaded.
bool NamesUnusedFile(const SchedulerSwitch& change, const Workload& workload);

}  // namespace plugsched
