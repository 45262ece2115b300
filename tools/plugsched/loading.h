// From the command line to a workload. The command line overrides the file, which overrides the
// defaults.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/study/goal.h"
#include "framework/trace/trace_reader.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

absl::StatusOr<TraceOptions> TraceOptionsFor(const CommandLine& command_line);

// Applies --cpus, --machine, --duration, --hz and --seed to the workload and to its variants.
absl::Status ApplyOverrides(const CommandLine& command_line, Workload& workload);

// A workload as it is written; or a trace, with its fidelity measured.
absl::StatusOr<Workload> ReadInput(const std::string& path, const CommandLine& command_line);

// The verb's one file, or the --variant of it, with every override applied.
absl::StatusOr<Workload> LoadWorkload(const CommandLine& command_line);

// What --goal says, if it is given.
absl::StatusOr<std::optional<Goal>> GoalFor(const CommandLine& command_line,
                                            const Workload& workload);

}  // namespace plugsched
