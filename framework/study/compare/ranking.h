// Ranks schedulers on a goal. A replayed trace has no randomness, so one run would rank accidents
// of timing: each scheduler also gets runs in which every burst is changed a little.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/runs.h"

namespace plugsched {

// `comparison` holds the plain runs of the same workload and contenders.
absl::StatusOr<Ranking> RankOn(const Goal& goal, const Comparison& comparison,
                               const Workload& workload, const std::vector<Contender>& contenders,
                               const StudyOptions& options);

}  // namespace plugsched
