// How many tasks a barrier waits for, when the workload does not say.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// For each barrier, returns the number of tasks that use it. The number is 0 if a task that is only
// forked uses the barrier, because such tasks cannot be counted in advance.
std::vector<int64_t> DefaultBarrierSizes(const Workload& workload);

}  // namespace plugsched
