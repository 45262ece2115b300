// Ranks schedulers on a goal. A workload may have no randomness, as a replayed trace has none, and
// a single run would then rank accidents of timing. Each scheduler therefore also gets shaken runs,
// in which the length of every burst is changed a little.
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
