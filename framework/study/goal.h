// A goal is the one metric that a user cares about, and a ranking puts schedulers or settings in
// order of it. Goals are written like this:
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

// A metric of the whole run or of some tasks, and whether lower or higher values are better.
struct Goal {
  static absl::StatusOr<Goal> Parse(const std::string& text);

  // Text gives the goal in the form that Parse accepts, and Label gives it as a table shows it.
  std::string Text() const;
  std::string Label() const;

  // Measures the goal in a run. A run that was cut short has no value, since it could otherwise win
  // by doing less.
  std::optional<double> In(const RunResult& result) const;

  // Gives the error for a study in which no run has a value for the goal.
  absl::Status NoValue() const;

  Metric metric = Metric::kFinish;
  Better better = Better::kLower;
  std::string task;  // a task or a group; empty for the whole run
};

// Smaller relative differences are ignored, because percentiles and models of real machines are no
// more accurate than this.
inline constexpr double kLeastRealDifference = 0.02;

// One scheduler's or setting's place in a ranking.
struct Placing {
  std::string name;
  std::optional<Spread> value;  // empty if any of its runs had no value
  int rank = 1;

  std::optional<double> mean() const { return value ? std::optional(value->mean) : std::nullopt; }
};

// Schedulers or settings in order of a goal.
struct Ranking {
  // Sorts the placings. A placing shares the rank above it unless it really differs from the best
  // placing of that rank.
  static Ranking Of(const Goal& goal, int runs_each, std::vector<Placing> placings);

  bool HasRealDifference() const { return placings.back().rank > 1; }

  Goal goal;
  int runs_each = 1;
  std::vector<Placing> placings;  // best first
};

}  // namespace plugsched
