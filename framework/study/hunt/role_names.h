// Names the tasks that a hunt adds to a workload.
#pragma once

#include <optional>
#include <string>

#include "framework/model/workload.h"

namespace plugsched {

// Whether a new task with this name would clash with a task, a group or a kind of request.
bool IsNameTaken(const Workload& workload, const std::string& name);

// Gives each task that is not from `start` a name such as "victim", "hog" or "sleeper". A task's
// random numbers follow its name, and its children's follow its own. So a task that may draw
// random lengths or indexes, or that forks, keeps its name, and the workload's results do not
// change.
void NameTasksByRole(Workload& workload, const Workload& start, std::optional<int> victim_group);

}  // namespace plugsched
