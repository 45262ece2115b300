// Runs one workload under several schedulers, and lines up the figures that tell them apart.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/runs.h"

namespace plugsched {

// The seeds are the workload's own and those that follow it.
absl::StatusOr<Comparison> Compare(const Workload& workload,
                                   const std::vector<Contender>& contenders, int seeds,
                                   const StudyOptions& options);

}  // namespace plugsched
