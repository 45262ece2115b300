// Finds the tasks of a trace that matter to its replay, and pairs their recorded and replayed
// figures.
#pragma once

#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/trace/recorded_schedule.h"

namespace plugsched {

// A busy task, or several tasks that have the same name and priority. Such tasks may trade places
// in a replay, so only their totals are compared.
struct BusyTask {
  TaskFidelity figures;
  Duration life_error{};     // how much longer or shorter it lives in the replay
  bool wakes_often = false;  // often enough for its p99 to be more than its worst case
  bool cpu_bound = false;    // it hardly slept in the recording
  WaitCauses wait_causes;    // in the recording
  Duration throttled{};      // in the recording
};

// Whether two shares of a CPU are further apart than the noise between runs explains.
bool SharesDiffer(double one, double other);

// Considers the tasks in `names`, or all if it is empty. The busiest come first.
std::vector<BusyTask> BusyTasks(const RecordedRun& run, const RunResult& recorded,
                                const RunResult& replayed, const std::vector<std::string>& names);

}  // namespace plugsched
