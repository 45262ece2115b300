// Reads a what-if, and applies it to a workload. A what-if changes or removes some tasks:
//
//   xz*: nice 19; cpus 0        hog.1: remove
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/recorded_waits.h"
#include "framework/model/workload.h"

namespace plugsched {

absl::StatusOr<WhatIf> ParseWhatIf(const std::string& text);

// Adds the what-ifs to a workload that has none, and to its warnings whatever else a removal takes
// away. Where two what-ifs set the same property of a task, the later one holds.
absl::Status ApplyWhatIfs(const std::vector<std::string>& texts, const Replay& replay,
                          Workload& workload);

}  // namespace plugsched
