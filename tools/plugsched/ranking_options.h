// Reads the options that say what to rank on, and how strictly.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"
#include "framework/study/goal.h"
#include "framework/study/runs.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

// Parses --goal, if it is given.
absl::StatusOr<std::optional<Goal>> GoalFor(const CommandLine& command_line,
                                            const Workload& workload);

// Parses --seeds or --max-seeds, if it is given.
absl::StatusOr<std::optional<int>> SeedCount(const CommandLine& command_line, const char* option);

// Gives --margin as a fraction, or else the default.
absl::StatusOr<double> MarginOf(const CommandLine& command_line);

Option ShakeOption();

// Gives --shake as a fraction, if it is given.
absl::StatusOr<std::optional<double>> ShakeOf(const CommandLine& command_line);

// Tests whether the job's finish times are fragile, as --shake asks, and notes that in its result.
absl::Status CheckFragility(const Job& job, const CommandLine& command_line, RunResult& result);

}  // namespace plugsched
