// Saves the workload on which `check` or `hunt` made a plugin fail, so that a command can repeat
// the failure.
#pragma once

#include <string>
#include <string_view>

#include "framework/model/workload.h"

namespace plugsched {

// Saves the workload as SCHEDULER-KIND.toml in the current folder, with the first line of `message`
// as a comment. If a different file has that name, the name gets a number. Returns the name; or
// prints a warning and returns "", if the file cannot be written.
std::string SaveFailingWorkload(const Workload& workload, const std::string& scheduler,
                                const std::string& kind, std::string_view message);

}  // namespace plugsched
