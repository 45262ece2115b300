// Reads the workload that the command line names. The command line overrides the file, which
// overrides the defaults.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/trace/trace_reader.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

absl::StatusOr<TraceOptions> TraceOptionsFor(const CommandLine& command_line);

// Applies --cpus, --machine, --duration, --warmup, --hz and --seed to the workload and to its
// variants.
absl::Status ApplyOverrides(const CommandLine& command_line, Workload& workload);

// Reads a workload with no override but --param. For a trace, it also measures the fidelity of the
// replay.
absl::StatusOr<Workload> ReadInput(const std::string& path, const CommandLine& command_line);

// Reads the verb's one file, selects the --variant if one is given, and applies every override and
// every --what-if.
absl::StatusOr<Workload> LoadWorkload(const CommandLine& command_line);

// Reads the verb's one file for --recorded, with no simulation. Refuses every option that would
// change the run.
absl::StatusOr<Workload> LoadRecording(const CommandLine& command_line);

// Like LoadWorkload, but --variant may be a list. Gives each of those variants as it is, and then
// with each --what-if on its own.
absl::StatusOr<std::vector<Workload>> LoadAlternatives(const CommandLine& command_line);

}  // namespace plugsched
