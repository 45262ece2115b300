// The one figure that a user cares about, and contenders in its order.
//
//   finish    latency_p99:editor    min:share:backup
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/metric.h"
#include "framework/study/spread.h"

namespace plugsched {

struct Goal {
  static absl::StatusOr<Goal> Parse(const std::string& text);

  // As Parse takes it, and as a table shows it.
  std::string Text() const;
  std::string Label() const;

  // Nothing for a run that was cut short, which must not look quick or calm.
  std::optional<double> In(const RunResult& result) const;

  // The error for a study in which no run gives it one.
  absl::Status NoValue() const;

  Metric metric = Metric::kFinish;
  Better better = Better::kLower;
  std::string task;  // or group; empty for the whole run
};

// Percentiles are no finer than this, and nor is a model of a real machine.
inline constexpr double kLeastRealDifference = 0.02;

struct Placing {
  std::string name;
  std::optional<Spread> value;  // nothing if some run gave none
  int rank = 1;

  std::optional<double> mean() const { return value ? std::optional(value->mean) : std::nullopt; }
};

struct Ranking {
  // Sorts the placings, and gives one rank to those that do not really differ from its first.
  static Ranking Of(const Goal& goal, int runs_each, std::vector<Placing> placings);

  bool HasRealDifference() const { return placings.back().rank > 1; }

  Goal goal;
  int runs_each = 1;
  std::vector<Placing> placings;  // best first
};

}  // namespace plugsched
