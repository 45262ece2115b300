// Checks one plugin: directed scenarios, then random workloads. It stops at the first scenario that
// shows a broken rule, and shrinks the workload that did.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/check/trial.h"

namespace plugsched {

struct ConformanceOptions {
  std::function<absl::StatusOr<Workload>(const std::string& toml)> parse;
  uint64_t seed = 1;
  int random_workloads = 120;
  IsolationOptions isolation;
};

absl::StatusOr<Conformance> CheckConformance(const Contender& contender,
                                             const ConformanceOptions& options);

// The same rules, on the user's own workloads, which are not shrunk.
absl::StatusOr<Conformance> CheckOnWorkloads(const Contender& contender,
                                             const std::vector<Workload>& workloads,
                                             const IsolationOptions& options);

}  // namespace plugsched
