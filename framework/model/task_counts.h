// How often a workload's steps are taken and its tasks are started, if no run is ended early.
#pragma once

#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

inline bool WaitsForChildren(const Step& step) {
  return step.action == Action::kJoin || (step.action == Action::kFork && step.number > 0);
}

// For each step, how many times one task takes it. That is infinite inside an endless loop.
std::vector<double> TimesTaken(const TaskSpec& spec);

// For each kind of task, how many start or are forked. That is infinite if they are forked without
// end.
std::vector<double> TaskCounts(const Workload& workload);

}  // namespace plugsched
