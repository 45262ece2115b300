// Gives a trace's threads names that are distinct, printable, and usable in a workload's steps.
#pragma once

#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// Returns a task for each thread, with only its name and group filled in.
std::vector<TaskSpec> NamedTasks(const std::vector<const RecordedThread*>& threads);

}  // namespace plugsched
