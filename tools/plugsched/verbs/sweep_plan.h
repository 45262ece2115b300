// From the lists and ranges on a command line to the settings of a sweep.
#pragma once

#include "framework/study/sweep/sweep.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

absl::StatusOr<SweepPlan> SweepPlanFor(const CommandLine& command_line);

}  // namespace plugsched
