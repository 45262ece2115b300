// Turns the threads of a history into the tasks of a workload.
#pragma once

#include <optional>
#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// The policy that a kernel priority implies, which is the default unless the priority is real-time.
// SCHED_DEADLINE, whose priority is -1, becomes the top real-time priority.
Policy PolicyOfPriority(std::optional<int> priority);

// Adds a task for each replayed thread, in the threads' order, and frees each thread's actions.
// `origin` is the time in the trace at which the run begins.
void AddPrograms(RecordedHistory& history, Time origin, Workload& workload, Fidelity& fidelity);

}  // namespace plugsched
