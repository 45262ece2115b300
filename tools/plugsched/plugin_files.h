// How the program loads plugin files. Loading a file already runs its code, so each file is first
// tried in a child process. A file that a workload or a shard names is announced on standard error,
// or refused under --no-workload-plugins.
#pragma once

#include "absl/status/status.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

// Applies those rules to every plugin file that this process or its children load from now on.
absl::Status GuardPluginFiles(const CommandLine& command_line);

// Goes back to plain loading, and lets each file be unloaded once no Plugin uses it.
void StopGuardingPluginFiles();

// Call this last. If plugin files were loaded, it ends the process at once, so that their
// destructors can neither change the exit status nor write to the results. Under --in-process it
// returns, so that a sanitizer or a coverage tool can still report.
void SkipPluginDestructors(Exit status);

}  // namespace plugsched
