// Fits the rest of a workload to the absence of the tasks that its what-ifs remove.
#pragma once

#include "absl/status/status.h"
#include "framework/input/recorded_waits.h"
#include "framework/model/workload.h"

namespace plugsched {

// Shrinks barriers, frees recorded waits, and empties the programs of the kinds of task that can no
// longer start. Those kinds stay in the list, so that every index keeps its meaning. The workload's
// warnings then say what else is different.
absl::Status RemoveTasks(const Replay& replay, Workload& workload);

}  // namespace plugsched
