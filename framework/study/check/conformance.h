// Tests whether one plugin keeps the rules. This is the study behind `plugsched check`.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/check/trial.h"

namespace plugsched {

// Which random workloads to try, and how to run them.
struct ConformanceOptions {
  uint64_t seed = 1;
  int random_workloads = 120;
  IsolationOptions isolation;
};

// Runs the fixed scenarios, and then the random workloads. Stops at the first violation, and
// shrinks the workload that showed it.
absl::StatusOr<Conformance> CheckConformance(const Contender& contender,
                                             const ConformanceOptions& options);

// Applies the same rules to the user's own workloads, which are not shrunk.
absl::StatusOr<Conformance> CheckOnWorkloads(const Contender& contender,
                                             const std::vector<Workload>& workloads,
                                             const IsolationOptions& options);

}  // namespace plugsched
