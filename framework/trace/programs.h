// Turns the threads of a history into the tasks of a workload.
#pragma once

#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// Adds a task for each replayed thread, in their order, and uses up their actions. `origin` is the
// trace's time at which the run begins.
void AddPrograms(RecordedHistory& history, Time origin, Workload& workload);

}  // namespace plugsched
