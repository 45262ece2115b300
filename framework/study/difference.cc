#include "framework/study/difference.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

namespace plugsched {
namespace {

// Wake-ups on a real machine vary by more than this.
constexpr double kSmallestNanoseconds = 20'000;
constexpr double kSmallestPercentage = 0.01;

// The value that Student's t exceeds with the probability `tail`.
double CriticalValue(double degrees_of_freedom, double tail) {
  namespace math = boost::math;
  using InDoubles = math::policies::policy<math::policies::promote_double<false>>;
  const math::students_t_distribution<double, InDoubles> distribution(degrees_of_freedom);
  return math::quantile(math::complement(distribution, tail));
}

struct Moments {
  explicit Moments(std::span<const double> values) : count(static_cast<double>(values.size())) {
    // Summing the offsets from one of the values gives equal values a deviation of exactly 0.
    for (const double value : values) mean += (value - values.front()) / count;
    mean += values.front();
    double squares = 0;
    double cubes = 0;
    for (const double value : values) {
      squares += (value - mean) * (value - mean);
      cubes += (value - mean) * (value - mean) * (value - mean);
    }
    if (squares == 0) return;
    deviation = std::sqrt(squares / (count - 1));
    skewness = cubes / squares / std::sqrt(squares / count);
  }

  double count;
  double mean = 0;
  double deviation = 0;
  double skewness = 0;
};

// A lower confidence bound for the mean of `sorted`, after its `capped` highest values have been
// lowered to the next highest. Capping can only lower a mean, so the bound holds for the true mean
// too. The standard error is that of a winsorised mean (Tukey and McLaughlin, 1963).
double CappedLowerBound(std::vector<double> sorted, int64_t capped, double tail) {
  std::fill(sorted.end() - capped, sorted.end(), *(sorted.end() - capped - 1));
  const Moments moments(sorted);
  if (moments.deviation == 0) return moments.mean;
  const double kept = moments.count - static_cast<double>(capped);
  const double standard_error = moments.deviation * std::sqrt(moments.count) / kept;
  double critical = CriticalValue(kept - 1, tail);
  // A sample understates a long tail, so the bound on that side moves out by the first term of the
  // Cornish-Fisher expansion (Johnson, 1978).
  if (moments.skewness < 0)
    critical -= moments.skewness * (2 * critical * critical + 1) / (6 * std::sqrt(moments.count));
  return moments.mean - critical * standard_error;
}

// A few huge values inflate the deviation, and would hide a difference that they only add to. A
// second bound is therefore taken with the highest tenth capped, and the two share the error rate.
double LowerBound(std::vector<double> values, double tail) {
  std::ranges::sort(values);
  const int64_t capped = std::ssize(values) / 10;
  if (capped == 0) return CappedLowerBound(values, 0, tail);
  return std::max(CappedLowerBound(values, 0, tail / 2),
                  CappedLowerBound(values, capped, tail / 2));
}

std::vector<double> Differences(std::span<const double> first, std::span<const double> second) {
  std::vector<double> differences(first.size());
  std::ranges::transform(second, first, differences.begin(), std::minus());
  return differences;
}

Difference Judged(Difference difference) {
  using Outcome = Difference::Outcome;
  const auto& [outcome, mean, margin, low, high] = difference;
  if (low >= -margin && high <= margin) {
    difference.outcome = Outcome::kSame;
  } else if (low > 0 && mean > margin) {
    difference.outcome = Outcome::kHigher;
  } else if (high < 0 && mean < -margin) {
    difference.outcome = Outcome::kLower;
  }
  return difference;
}

}  // namespace

double MarginFor(Unit unit, double size, double fraction) {
  const double relative = fraction * std::abs(size);
  if (unit == Unit::kTime) return std::max(relative, kSmallestNanoseconds);
  return unit == Unit::kPercent ? std::max(relative, kSmallestPercentage) : relative;
}

// A metric that takes one of two values can look constant by chance. With n runs, one scheduler
// always gets one value and an equal scheduler always the other with a chance of up to 2 / 4^n.
int FewestRuns(double comparisons) {
  int runs = 1;
  while (std::ldexp(2, -2 * runs) * comparisons > kErrorRate) ++runs;
  return runs;
}

Difference PairedDifference(std::span<const double> first, std::span<const double> second,
                            double margin, double comparisons) {
  Difference difference{.margin = margin};
  std::vector<double> differences = Differences(first, second);
  if (differences.empty()) return difference;
  difference.mean = Moments(differences).mean;
  if (std::ssize(differences) < FewestRuns(comparisons) || !std::isfinite(difference.mean))
    return difference;
  const double tail = kErrorRate / comparisons / 2;
  difference.low = LowerBound(differences, tail);
  std::ranges::transform(differences, differences.begin(), std::negate());
  difference.high = -LowerBound(differences, tail);
  return Judged(difference);
}

// If the schedulers are equal, both vary as `second` does. Pairing can only help, so the variance
// of a pair's difference is at most twice that of one run.
Difference DifferenceFromFewRuns(std::span<const double> first, std::span<const double> second,
                                 double margin, double comparisons) {
  Difference difference{.margin = margin};
  if (first.empty() || second.size() < first.size()) return difference;
  const Moments pairs(Differences(first, second));
  const Moments chance(second);
  difference.mean = pairs.mean;
  if (std::ssize(second) < 2 * int64_t{FewestRuns(comparisons)} ||
      !std::isfinite(pairs.mean + chance.mean))
    return difference;
  const double reach = CriticalValue(chance.count - 1, kErrorRate / comparisons / 2) *
                       chance.deviation * std::sqrt(2 / pairs.count);
  difference.low = pairs.mean - reach;
  difference.high = pairs.mean + reach;
  return Judged(difference);
}

}  // namespace plugsched
