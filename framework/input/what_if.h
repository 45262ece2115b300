// Applies what-ifs to a workload. what_if_parser.h shows how they are written.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/recorded_waits.h"
#include "framework/model/workload.h"

namespace plugsched {

// Returns what the text does to tasks.
absl::StatusOr<WhatIf> ParseWhatIf(const std::string& text);

// Adds the what-ifs to a workload that has none, and to its warnings whatever else a removal takes
// away. Where two what-ifs set the same property or setting, the later one holds.
absl::Status ApplyWhatIfs(const std::vector<std::string>& texts, const Replay& replay,
                          Workload& workload);

}  // namespace plugsched
