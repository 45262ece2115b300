// Names for a trace's threads that are distinct, printable, and can stand in a workload's steps.
#pragma once

#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// One task, with only its name and group, for each thread.
std::vector<TaskSpec> NamedTasks(const std::vector<const RecordedThread*>& threads);

}  // namespace plugsched
