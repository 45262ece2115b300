// Holds a trace's replay against its recording.
#pragma once

#include "framework/model/workload.h"

namespace plugsched {

// If the workload comes from a trace, runs it under the recording kernel's scheduler, and fills in
// the replayed timing of its fidelity. It must be called before the workload is altered.
void MeasureFidelity(Workload& workload);

}  // namespace plugsched
