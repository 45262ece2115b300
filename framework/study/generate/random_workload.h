// Generates the random workloads on which `check`, the property tests and the fuzzers try plugins.
#pragma once

#include <cstdint>

#include "framework/model/workload.h"

namespace plugsched {

// The same seed always gives the same workload. Between them, the workloads use nearly every step
// and every part of the machine model, on 1 to 64 CPUs. Many have cgroups, deadline tasks or a
// real-time limit. No task has endless work.
Workload RandomWorkload(uint64_t seed);

}  // namespace plugsched
