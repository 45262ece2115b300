// A goal is the figure on which schedulers or settings are ranked. A user writes one like this:
//
//   finish    latency_p99:editor    min:share:backup    throttled:/web
//
// A workload's headline can be a goal too.
#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/model/claims.h"
#include "framework/model/measurement.h"

namespace plugsched {

// A figure of a run, and whether lower or higher values come first.
struct Goal {
  static absl::StatusOr<Goal> Parse(const std::string& text);

  // `task` is a task, a group or a cgroup, or is empty for the whole run.
  static Goal Of(Metric metric, const std::string& task = "");

  // A figure that has no better direction of its own takes the direction of a check on the same
  // figure, if `claims` has one. The CPU time of particular tasks never has a better direction.
  static Goal Of(const Formula& formula, const Claims& claims);

  // Text gives the goal as a user would write it, and Label gives it as a table shows it.
  std::string Text() const;
  std::string Label() const;

  Metric metric() const { return formula.terms.front().metric; }  // of a ratio, the numerator's
  Unit unit() const { return formula.unit(); }
  bool is_headline() const { return !formula.text.empty(); }

  // The first task or group that the goal is about. It is empty for the whole run.
  std::string Task() const;

  // `run_of` gives the run in which to measure each term, since a term may name another variant.
  Measurement In(const std::function<const RunResult&(const Quantity&)>& run_of) const;
  Measurement In(const RunResult& result) const;

  // Measures a goal of one term, when its tasks have already been selected.
  Measurement In(const RunResult& result, const Selection& selection) const;

  // Gives the error for a study in which no run has a value for the goal.
  absl::Status NoValue() const;

  Formula formula{.terms = {{}}};
  Better better = Better::kLower;  // with kNeither, the highest comes first but is not called best
};

}  // namespace plugsched
