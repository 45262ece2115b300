// What exec and run --live share.
#pragma once

#include <string>

#include "framework/live/ladder/live_run.h"
#include "framework/study/runs.h"
#include "tools/plugsched/output.h"

namespace plugsched {

// Runs the subject on the highest-numbered CPUs allowed, and writes all the output. `setting` gives
// the number of CPUs, the tick rate, the seed and the title.
GuardedOutcome RunAndReport(LiveTarget& target, const Workload& setting, const Contender& contender,
                            const Output& output, const CommandLine& command_line);

// run --live.
absl::StatusOr<Exit> PlayLive(const Workload& workload, const Contender& contender,
                              const Output& output, const CommandLine& command_line);

}  // namespace plugsched
