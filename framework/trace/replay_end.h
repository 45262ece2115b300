// Decides which tasks end a replay, and measures how long those tasks took in the recording.
#pragma once

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// Records the program's elapsed and waiting time, and makes the run end when the program ends, so
// that background load cannot prolong the run.
void SetTiming(const RecordedHistory& history, Time origin, Workload& workload, Fidelity& fidelity);

}  // namespace plugsched
