// The sketch from which a hunt starts: the user's workload, or only a machine.
#pragma once

#include "framework/model/workload.h"
#include "framework/study/generate/sketch.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

// `workload` is the one named, with its overrides, or else has no file and no tasks.
absl::StatusOr<Sketch> StartingSketch(const Workload& workload, const CommandLine& command_line);

}  // namespace plugsched
