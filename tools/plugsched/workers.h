// From --jobs and --timeout to the threads or processes that make the runs, and to the command that
// repeats one that failed.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/os/isolation.h"
#include "framework/study/runs.h"
#include "tools/plugsched/command_line.h"
#include "tools/plugsched/progress.h"

namespace plugsched {

// The command that repeats one run, or one cell of a matrix.
std::string CommandFor(const std::string& verb, const std::string& file, const Contender& contender,
                       std::optional<uint64_t> seed, const CommandLine& command_line);

// The options last no longer than `command_line` and `progress`.
absl::StatusOr<StudyOptions> StudyOptionsFor(const CommandLine& command_line,
                                             ProgressLine& progress);

// With a line of progress.
absl::StatusOr<RunResult> RunAlone(const Job& job, const CommandLine& command_line);

absl::StatusOr<IsolationOptions> IsolationFor(const CommandLine& command_line,
                                              ProgressLine& progress,
                                              Duration usual_timeout = std::chrono::seconds(10));

}  // namespace plugsched
