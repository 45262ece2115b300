// Decides which tasks end a replay, and measures how long those tasks took in the recording.
#pragma once

#include "framework/model/workload.h"
#include "framework/trace/history.h"

namespace plugsched {

// Adds a doubt if load that sleeps and wakes outlived the program. Unlike a hog, such load cannot
// be continued. The threads must still have their actions.
void DoubtCutOffLoad(const RecordedHistory& history, Fidelity& fidelity);

// Records the program's elapsed and waiting time, and makes the run end when the program ends, so
// that background load cannot prolong the run.
void SetTiming(const RecordedHistory& history, Time origin, Workload& workload, Fidelity& fidelity);

}  // namespace plugsched
