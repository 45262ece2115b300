#include "framework/study/spread.h"

#include <cmath>

namespace plugsched {

// This uses Welford's method, which gives equal values a deviation of exactly 0.
std::optional<Spread> Spread::Of(const std::vector<std::optional<double>>& values) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const std::optional<double>& value : values) {
    if (!value) return std::nullopt;
    const double offset = *value - mean;
    mean += offset / ++count;
    squares += offset * (*value - mean);
  }
  if (count == 0) return std::nullopt;
  return Spread{mean, count > 1 ? std::sqrt(squares / (count - 1)) : 0};
}

}  // namespace plugsched
