// Prepares the workload from which a hunt starts.
#pragma once

#include "absl/status/statusor.h"
#include "framework/model/workload.h"

namespace plugsched {

// `given` is the user's workload, in any format, or has no tasks if the user gave only a machine.
// Returns its tasks, arrivals, objects, machine, tick rate, warm-up and duration, which is 10 s by
// default. The hunt chooses the schedulers, the seeds and the end of each run itself, so the rest
// is dropped.
//
// Refuses a workload that is invalid, that has too many tasks, or that cannot be saved as TOML. The
// result's `warnings` say what saving it will change.
absl::StatusOr<Workload> StartingWorkload(const Workload& given);

// Whether the machine has no settings but its number of CPUs, which a hunt may then vary.
bool IsPlainMachine(const Machine& machine);

}  // namespace plugsched
