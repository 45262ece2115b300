// Measures how closely the replay of a trace matches its recording.
#pragma once

#include "absl/status/status.h"
#include "framework/model/workload.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// If the workload comes from a trace, simulates it under the model of the recording kernel's
// scheduler, and completes its `fidelity`. Call this once, before the workload is altered.
absl::Status MeasureFidelity(Workload& workload, const JobRunner& runner);

}  // namespace plugsched
