// Runs one workload under several schedulers, and puts their metrics side by side.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// The seeds count up from the workload's own. A scheduler that fails on any seed gets no column,
// and is listed in `failures`. If every scheduler fails, the comparison has no runs and no
// sections.
absl::StatusOr<Comparison> Compare(const Workload& workload,
                                   const std::vector<Contender>& contenders, int seeds,
                                   const JobRunner& runner);

}  // namespace plugsched
