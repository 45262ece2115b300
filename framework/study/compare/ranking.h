// Ranks schedulers on a goal. A replayed trace has no randomness, so one run would rank accidents
// of timing: each scheduler also gets runs in which every burst is changed a little.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// Sets the ranking of `comparison`, which holds the plain runs of these contenders. A scheduler
// that fails in a shaken run is added to the failures and gets no rank.
absl::Status RankOn(const Goal& goal, const Workload& workload,
                    const std::vector<Contender>& contenders, const JobRunner& runner,
                    Comparison& comparison);

}  // namespace plugsched
