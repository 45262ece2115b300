// The code that `exec` and `run --live` share: it sets up a live run, and writes the results.
#pragma once

#include <string>

#include "framework/live/ladder/live_run.h"
#include "framework/study/runs.h"
#include "tools/plugsched/output.h"

namespace plugsched {

// Runs the target on the highest-numbered CPUs allowed, and writes all the output. `parameters`
// gives the number of CPUs, the tick rate, the seed and the title.
GuardedOutcome RunAndReport(LiveTarget& target, const Workload& parameters,
                            const Contender& contender, const Output& output,
                            const CommandLine& command_line);

// Carries out `run --live`.
absl::StatusOr<Exit> PlayLive(const Workload& workload, const Contender& contender,
                              const Output& output, const CommandLine& command_line);

}  // namespace plugsched
