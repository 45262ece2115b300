// Says in which conditions the goal of a sweep meets its target, as in "which CPU limit keeps the
// p99 response time under 20 ms?".
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// Parses a bound such as "< 20ms". A plain value is the worst that the goal may have.
absl::StatusOr<SweepTarget> ParseTarget(const std::string& text, const Goal& goal);

// A flawed figure that lies within the bound proves nothing, and so gives kUnknown.
enum class TargetOutcome : uint8_t { kMet, kMetInSomeRuns, kUnknown, kMissed };

// "met", "met_in_some_runs", "unknown" or "missed".
std::string NameOf(TargetOutcome outcome);

// The sweep must have a target for these three functions.
TargetOutcome OutcomeOfRun(const Sweep& sweep, const SweepRun& run);
TargetOutcome OutcomeOfSetting(const Sweep& sweep, size_t setting);
std::string TargetSentences(const Sweep& sweep);

}  // namespace plugsched
