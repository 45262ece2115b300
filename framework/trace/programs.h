// Turns the threads of a history into the tasks of a workload.
#pragma once

#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// Adds a task for each replayed thread, in the threads' order, and frees each thread's actions.
// `origin` is the time in the trace at which the run begins.
void AddPrograms(RecordedHistory& history, Time origin, Workload& workload, Fidelity& fidelity);

}  // namespace plugsched
