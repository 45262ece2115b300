// Tests whether a result is fragile, which means that it would be very different if the bursts were
// a little longer or shorter, or if the tasks started with another history. A real program differs
// from its model in both ways. docs/verdicts.md gives the rules.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/study/goal.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// Real bursts differ by about this much from one run of a program to the next.
inline constexpr double kDefaultVariationShake = 0.05;

// A figure that small changes flip, and the values that it took.
struct FragileFigure {
  Goal goal;
  double low = 0;
  double high = 0;

  // Describes the hidden parent in the variation that was furthest from the job's own result.
  std::string_view furthest_parent;
};

// The outcome of the test for one scheduler on one workload.
struct Fragility {
  int runs = 0;  // 0 if the test was not made
  double shake = 0;
  std::optional<FragileFigure> of_goal;
  std::vector<FragileFigure> of_finish;  // of the whole run, and of the busiest affected group
  std::string obstacle;                  // why the test failed, if it did

  bool IsFragile() const { return of_goal || !of_finish.empty(); }
};

// A job, and its results so far. The first result is its own, and any others are of further seeds.
struct FragilitySubject {
  Job job;
  std::span<const RunResult> runs;
};

struct FragilityOptions {
  // With no value, the default applies, and the test is shortened or skipped if runs are slow. A
  // value of 0 skips the test.
  std::optional<double> shake;
  std::optional<Goal> goal;  // tested as well as the finish times
};

// Gives an outcome for each subject. A run that fails is an obstacle, not an error.
absl::StatusOr<std::vector<Fragility>> TestFragility(std::span<const FragilitySubject> subjects,
                                                     const FragilityOptions& options,
                                                     const JobRunner& runner);

}  // namespace plugsched
