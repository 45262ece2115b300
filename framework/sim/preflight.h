// Checks a workload before it runs. The checks come after the command line's overrides, because
// those can change the machine and the duration.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "framework/model/workload.h"

namespace plugsched {

// For each kind of task: does its own program never end?
std::vector<bool> EndlessTasks(const Workload& workload);

// Refuses a workload that does not fit its machine or the limits, or that would never end.
absl::Status Preflight(const Workload& workload);

}  // namespace plugsched
