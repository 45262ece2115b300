// Finds the tasks of a trace that matter to its replay, and pairs their recorded and replayed
// figures.
#pragma once

#include <vector>

#include "framework/model/result.h"
#include "framework/trace/recorded_schedule.h"

namespace plugsched {

// A busy task, or several tasks that have a similar name and the same priority. Such tasks may
// trade places in a replay, so only their totals are compared.
struct BusyTask {
  TaskFidelity figures;
  Duration share_error{};       // the difference in its lifetime or its CPU time, whichever is more
  bool wakes_often = false;     // often enough for its p99 to be more than its worst case
  bool has_steady_p99 = false;  // so often that chance has little part in its p99
  bool cpu_bound = false;       // it hardly slept in the recording
  // These two leave out the throttling that the replay reproduces.
  WaitCauses wait_causes;
  Duration throttled{};
};

// Whether two shares of a CPU are further apart than the noise between runs explains.
bool SharesDiffer(double one, double other);

// Leaves out the tasks that are replayed only as background load. The busiest come first.
std::vector<BusyTask> BusyTasks(const RecordedRun& run, const RunResult& recorded,
                                const RunResult& replayed);

}  // namespace plugsched
