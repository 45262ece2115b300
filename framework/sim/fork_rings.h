// Which kinds of task can be forked without end.
#pragma once

#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// For each of workload.tasks: does it fork its own kind, directly or through others?
std::vector<bool> SelfForkingTasks(const Workload& workload);

// Those, and the kinds that descend from them.
std::vector<bool> EndlesslyForkedTasks(const Workload& workload);

}  // namespace plugsched
