// The fixed scenarios of `check` that have cgroups, deadline tasks or a real-time limit.
#pragma once

#include <vector>

#include "framework/study/check/scenarios.h"

namespace plugsched {

// Only a plugin that knows cgroups is expected to honour their weights.
std::vector<Scenario> LimitScenarios(bool knows_cgroups);

}  // namespace plugsched
