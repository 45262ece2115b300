// Parses the formulas and bounds that a workload's checks are written in, such as:
//
//   share of n0 / share of n10 under ule slice=25 with two-cpus >= 1.5
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "framework/model/claims.h"

namespace plugsched {

// Names of tasks, schedulers and variants are not looked up here.
absl::StatusOr<Formula> ParseFormula(const std::string& text, const Origin& origin);

// Parses "ule slice=25", "slice=25" or "ule", and adds the scheduler and tunables to `quantity`.
absl::Status ParseScheduler(const std::string& text, const Origin& origin, Quantity& quantity);

// Parses "5ms", "45%" or "1.5", whichever form the unit needs.
absl::StatusOr<double> ParseValue(const std::string& text, Unit unit);

// Parses "< 5ms", "<= 5ms", "> 5ms", ">= 5ms", "= 5ms", "= 5ms +- 1ms" or "= 4ms..6ms".
absl::StatusOr<Bound> ParseBound(const std::string& text, Unit unit);

// Splits a check into its formula and its bound.
absl::StatusOr<std::pair<std::string, std::string>> SplitCheck(const std::string& text);

}  // namespace plugsched
