// Writes the TOML workload that `plugsched import` makes from a kernel trace.
#pragma once

#include <string>

#include "framework/model/workload.h"

namespace plugsched {

// Returns the workload as TOML, after a comment that names the trace and says how faithful its
// replay is.
std::string ImportedWorkloadToml(const Workload& workload);

}  // namespace plugsched
