// Finds the kinds of task that can be forked without end, because their forks form a cycle.
#pragma once

#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// For each of workload.tasks: does it fork its own kind, directly or through others?
std::vector<bool> SelfForkingTasks(const Workload& workload);

// For each of workload.tasks: is it self-forking, or a descendant of a self-forking task?
std::vector<bool> EndlesslyForkedTasks(const Workload& workload);

}  // namespace plugsched
