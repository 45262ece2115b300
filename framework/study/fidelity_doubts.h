// Holds the replay of a trace against its recording, and says where and why they differ.
// docs/recorded.md gives the thresholds.
#pragma once

#include "framework/model/result.h"
#include "framework/trace/recorded_schedule.h"

namespace plugsched {

// Fills in `fidelity.busy_tasks`, and adds to `fidelity.doubts`. The timings in `fidelity` must be
// complete. `recorded` is the result of `run`, and `replayed` that of its replay.
void CompareWithRecording(const RecordedRun& run, const RunResult& recorded,
                          const RunResult& replayed, Fidelity& fidelity);

}  // namespace plugsched
