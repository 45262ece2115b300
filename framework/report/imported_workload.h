// A trace's workload, as a TOML file that gives the same runs.
#pragma once

#include <string>

#include "framework/model/workload.h"

namespace plugsched {

// It writes only those keys and steps that a trace can give.
std::string ImportedWorkloadToml(const Workload& workload);

}  // namespace plugsched
