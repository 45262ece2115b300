// From the command line and the workload to the schedulers that run, with their tunables.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/runs.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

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

// The files that a run reads, which no output may overwrite. Some may be repeated or empty.
std::vector<std::string> InputsOf(const Workload& workload,
                                  const std::vector<Contender>& contenders);

}  // namespace plugsched
