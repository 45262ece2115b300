// Simulates each figure of a published case, and judges whether the simulation reproduces it.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// Gives the rows of the schedulers in `contenders`, as means over `seeds` seeds. The other rows of
// a figure are run too, since a verdict on direction depends on them.
absl::StatusOr<PublishedCase> SimulatePublishedCase(const Workload& workload,
                                                    const std::vector<Contender>& contenders,
                                                    int seeds, const JobRunner& runner);

}  // namespace plugsched
