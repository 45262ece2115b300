// From the command line to a workload and its schedulers. The command line overrides the workload
// file, which overrides the defaults.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/goal.h"
#include "framework/study/isolation.h"
#include "framework/study/runs.h"
#include "framework/trace/trace_reader.h"
#include "tools/plugsched/command_line.h"
#include "tools/plugsched/progress.h"

namespace plugsched {

// --tree and --background.
std::vector<Option> TraceReadingOptions();
absl::StatusOr<TraceOptions> TraceOptionsFor(const CommandLine& command_line);

// Those, and --cpus, --machine, --duration, --hz, --seed and --jobs.
std::vector<Option> SimulationOptions();

std::vector<Option> Joined(const std::vector<std::vector<Option>>& lists);

// Applies those options to the workload and to its variants.
absl::Status ApplyOverrides(const CommandLine& command_line, Workload& workload);

// A workload as it is written; or a trace, with its fidelity measured.
absl::StatusOr<Workload> ReadInput(const std::string& path, const CommandLine& command_line);

// The verb's one file, or the --variant of it, with every override applied.
absl::StatusOr<Workload> LoadWorkload(const CommandLine& command_line);

// What --goal says, if it is given.
absl::StatusOr<std::optional<Goal>> GoalFor(const CommandLine& command_line,
                                            const Workload& workload);

// The schedulers that `selectors` name, or all the known ones if there are none, each with its
// tunables from the command line.
absl::StatusOr<std::vector<Contender>> ChooseContenders(const std::vector<std::string>& selectors,
                                                        const CommandLine& command_line);

// For a verb that runs one: that of the command line, the workload or the build. It checks
// tunables.
absl::StatusOr<Contender> ChooseOne(const Workload& workload, const CommandLine& command_line);

// Every tunable in the file and on the command line must be valid, even for a scheduler that is
// not run. Those of `contenders` are left to their runs, which may be shielded from a crash.
absl::Status CheckTunables(const Workload& workload, const std::vector<Contender>& contenders,
                           const CommandLine& command_line);

// The command that repeats one run, or one cell of a matrix.
std::string CommandFor(const std::string& verb, const std::string& file, const Contender& contender,
                       std::optional<uint64_t> seed, const CommandLine& command_line);

// The files that the output must not overwrite.
std::vector<std::string> InputsOf(const Workload& workload, const CommandLine& command_line);

// The options last no longer than `command_line` and `progress`.
absl::StatusOr<StudyOptions> StudyOptionsFor(const CommandLine& command_line,
                                             ProgressLine& progress);

// With a line of progress.
absl::StatusOr<RunResult> RunAlone(const Job& job, const CommandLine& command_line);

absl::StatusOr<IsolationOptions> IsolationFor(const CommandLine& command_line,
                                              ProgressLine& progress, Duration usual_timeout);

}  // namespace plugsched
