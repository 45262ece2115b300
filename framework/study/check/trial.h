// Tries a plugin on workloads, each in a process of its own, and says what rule it broke, if any.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/isolation.h"
#include "framework/study/check/conformance_result.h"
#include "framework/study/runs.h"

namespace plugsched {

struct Trial {
  Workload workload;
  std::function<std::string(const RunResult&)> weakness;  // may be empty
};

struct TrialResult {
  absl::Status status;  // not ok if the workload itself was refused
  std::optional<Breach> breach;
  Time breach_time{};
  std::string weakness;
};

// Each workload runs four times: twice alike, once with reasons and queries asked for, and once
// with a second instance running in the middle of it. All must agree.
absl::StatusOr<std::vector<TrialResult>> RunTrials(const std::vector<Trial>& trials,
                                                   const Contender& contender,
                                                   const IsolationOptions& options);

// What the plugin dumps just before `time`, or why there is nothing.
std::string DumpBefore(Time time, Workload workload, const Contender& contender,
                       const IsolationOptions& options);

}  // namespace plugsched
