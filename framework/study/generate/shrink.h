// Reduces a workload to a small one that still shows the same effect. `check` shrinks a workload
// that breaks a plugin, and `hunt` shrinks its result.
#pragma once

#include <functional>

#include "framework/model/workload.h"

namespace plugsched {

// Removes tasks, arrivals, steps, CPUs, cgroups and settings one at a time, and keeps each smaller
// workload for which `still_shows` is true. `still_shows` is only given workloads that have passed
// ReadBack. Shrinking stops when nothing more can be removed, or after `budget` smaller workloads,
// valid or not.
Workload Shrink(Workload workload, const std::function<bool(const Workload&)>& still_shows,
                int budget);

}  // namespace plugsched
