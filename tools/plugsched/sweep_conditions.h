// Reads the lists of a sweep's --param, --variant, --machine, --hz and --cpus, and loads the
// workload in each combination of them.
#pragma once

#include "absl/status/status.h"
#include "framework/study/sweep/sweep.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

// Sets the plan's workloads and conditions, and the name of its workload. `command_line` must give
// at most one --seed. `seeds` is the number of seeds, with which a sweep that is too large is
// refused before anything is read.
absl::Status LoadConditions(const CommandLine& command_line, size_t seeds, SweepPlan& plan);

}  // namespace plugsched
