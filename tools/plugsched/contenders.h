// Chooses the schedulers to run, with their tunables, from the command line and the workload.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/runs.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

// One entry of cpusched=, which is written SCHEDULER or LABEL:SCHEDULER.
struct Selector {
  std::string label;   // empty if there is none
  std::string plugin;  // a scheduler's name, or the path of a plugin file
};

// An entry has no label if it is the name of a file, or if a slash comes before its first colon.
// This checks nothing; LoadContenders does.
Selector SplitLabel(const std::string& entry);

// Whether `name` is "native", and no plugin has that name. It then means the kernel's own
// scheduler.
bool NamesKernelScheduler(const std::string& name);

// Fails if `name` means the kernel's own scheduler, for a command that needs a plugin.
absl::Status CheckNotKernelScheduler(const std::string& name);

// Fails if the entry's label is malformed.
absl::Status CheckSyntax(const std::string& entry, const Selector& selector);

// Marks selectors as coming from the user, and not from a file.
std::vector<Setting> NamedByUser(const std::vector<std::string>& selectors);

// Loads the schedulers that `selectors` name, or all the known ones if there are no selectors. Each
// gets its tunables from the command line. A selector may have a label, unless a workload gave it.
absl::StatusOr<std::vector<Contender>> LoadContenders(const std::vector<Setting>& selectors,
                                                      const CommandLine& command_line);

inline absl::StatusOr<std::vector<Contender>> ChooseContenders(
    const std::vector<std::string>& selectors, const CommandLine& command_line) {
  return LoadContenders(NamedByUser(selectors), command_line);
}

// Fails if a label is repeated or is another scheduler's name, or if two plugin files would run the
// same code. LoadContenders calls this, so it is needed only for contenders that are loaded apart.
absl::Status CheckDistinct(const std::vector<Contender>& contenders);

// Refuses a list or a range of values, with the advice to use a sweep. CheckTunables calls this.
absl::Status CheckIsOneValue(const Setting& tunable);

// Gives the one scheduler that the command line names, or else the workload, or else the build's
// default. It also calls CheckTunables.
absl::StatusOr<Contender> ChooseOne(const Workload& workload, const CommandLine& command_line);

// Checks the tunables, in the workload and on the command line, of the schedulers that are not run.
// Those of `contenders` are checked by their own runs. A plugin file is never loaded just for this.
absl::Status CheckTunables(const Workload& workload, const std::vector<Contender>& contenders,
                           const CommandLine& command_line);

// Gives the files that a run reads, which no output may overwrite. The list may hold repeats and
// empty names.
std::vector<std::string> InputsOf(const Workload& workload,
                                  const std::vector<Contender>& contenders);

}  // namespace plugsched
