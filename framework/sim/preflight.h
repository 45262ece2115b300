// What can be known of a workload before it runs, once the command line has had its say.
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
