// Decides whether two schedulers really differ in one metric. A seed gives both the same work, so
// the runs are compared in pairs. docs/verdicts.md explains the method.
//
//   const Difference change = PairedDifference(before, after, MarginFor(unit, size), 1);
//   if (change.outcome == Difference::Outcome::kHigher) ...
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "framework/model/metric.h"

namespace plugsched {

// The chance that any interval of one verdict misses its true value.
inline constexpr double kErrorRate = 0.05;

// Smaller relative differences count as the same, because percentiles and models of real machines
// are no more accurate than this.
inline constexpr double kDefaultMargin = 0.02;

// By how much a second mean exceeds a first.
struct Difference {
  enum class Outcome : uint8_t {
    kUndecided,  // there are not enough runs to tell
    kSame,       // the whole interval is within the margin
    kLower,      // the interval excludes 0, and the mean is beyond the margin
    kHigher,
  };

  Outcome outcome = Outcome::kUndecided;
  double mean = 0;
  double margin = 0;

  // The confidence interval. It is unbounded if there are too few runs to give an interval.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// The largest difference that counts as none, between values of about `size`. It is `fraction` of
// that size, but no less than the smallest difference in that unit that anyone would notice.
double MarginFor(Unit unit, double size, double fraction = kDefaultMargin);

// The fewest pairs of runs that can give an interval. `comparisons`, here and below, is the number
// of differences that share the error rate.
int FewestRuns(double comparisons);

// `first[i]` and `second[i]` come from the same seed.
Difference PairedDifference(std::span<const double> first, std::span<const double> second,
                            double margin, double comparisons);

// For a first scheduler that has too few runs and cannot be run again, such as that of a baseline.
// `second` begins with the seeds of `first`, and its further seeds show how much chance matters.
Difference DifferenceFromFewRuns(std::span<const double> first, std::span<const double> second,
                                 double margin, double comparisons);

}  // namespace plugsched
