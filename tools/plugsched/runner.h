// Sets up the child processes that run plugins, from --jobs, --timeout and --in-process, and writes
// the command that repeats a run that failed.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/study/job_runner.h"
#include "tools/plugsched/command_line.h"
#include "tools/plugsched/progress.h"

namespace plugsched {

// Gives the command by which `verb` runs this contender alone on `file`. It leaves out --param and
// --what-if, because a workload that plugsched has saved has no use for them.
std::string CommandFor(const std::string& verb, const std::string& file, const Contender& contender,
                       std::optional<uint64_t> seed, const CommandLine& command_line);

// Gives the command by which `verb` repeats this job, with the job's own parameters, what-ifs,
// variant, machine and tick rate.
std::string CommandFor(const std::string& verb, const Job& job, CommandLine command_line);

// The runner must not outlive `progress`.
absl::StatusOr<JobRunner> RunnerFor(const CommandLine& command_line,
                                    ProgressLine* progress = nullptr);

// The options must not outlive `progress`.
absl::StatusOr<IsolationOptions> IsolationFor(
    const CommandLine& command_line, ProgressLine& progress,
    Duration default_timeout = IsolationOptions().timeout);

// Runs one job, and shows its progress.
absl::StatusOr<RunResult> RunAlone(const Job& job, const CommandLine& command_line);

}  // namespace plugsched
