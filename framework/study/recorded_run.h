// What the traced kernel really did, as a result like that of a simulation.
//
//   PS_ASSIGN_OR_RETURN(const Workload workload,
//                       ReadWorkloadFile("build.trace", {.with_dropped_threads = true}));
//   PS_ASSIGN_OR_RETURN(const RunResult recorded, RecordedResult(workload));
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/event.h"
#include "framework/model/recorded_host.h"
#include "framework/model/workload.h"

namespace plugsched {

// Goes through the trace's own schedule, with no simulation, and fails if the workload does not
// come from a trace. Later changes to the workload, such as another machine, have no effect.
//
// The result has the tasks, groups and CPUs of the replay, and no findings. If the trace was read
// with TraceOptions::with_dropped_threads, the observers also see the threads that the replay
// drops, and `overhead` is the CPU time that those threads took or that the trace does not show.
// Otherwise that time counts as idle.
absl::StatusOr<RunResult> RecordedResult(const Workload& workload,
                                         const std::vector<Observer*>& observers = {});

}  // namespace plugsched
