#include "framework/trace/sleep_pattern.h"

#include <algorithm>
#include <vector>

namespace plugsched {
namespace {

using std::chrono::microseconds;

constexpr size_t kMinSleeps = 5;
constexpr int64_t kMaxPeriods = 16;
constexpr Duration kShortest = microseconds(50);

// How well some durations match one length.
struct Fit {
  Duration length{};
  Duration miss{};  // the mean error, with outliers capped
  bool close = false;
  bool exact = false;
};

// Measures how near the values are to their median or, if `multiples` is set, to a multiple of it.
Fit FitOf(const std::vector<Duration>& values, bool multiples) {
  Fit fit{Median(values)};
  if (fit.length < kShortest) return fit;
  const Duration near = fit.length / 16;
  const Duration very_near = std::min<Duration>(fit.length / 100, microseconds(100));
  int64_t nears = 0;
  int64_t very_nears = 0;
  int64_t periods = 0;
  Duration total{};
  for (const Duration value : values) {
    const int64_t times =
        multiples ? std::max<int64_t>(1, (value + fit.length / 2) / fit.length) : 1;
    const Duration miss = std::chrono::abs(value - times * fit.length);
    fit.miss += std::min(miss, near);
    if (miss <= very_near) ++very_nears;
    if (miss > near || times > kMaxPeriods) continue;
    ++nears;
    periods += times;
    total += value;
  }
  fit.miss /= std::ssize(values);
  fit.close = 4 * nears >= 3 * std::ssize(values);
  fit.exact = 4 * very_nears >= 3 * std::ssize(values) && values.size() >= 2 * kMinSleeps;
  fit.length = std::chrono::round<microseconds>(total / periods);
  return fit;
}

}  // namespace

Duration Median(std::vector<Duration> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::optional<int64_t> SleepPattern::PeriodsIn(Duration gap) const {
  const int64_t periods = (gap + length / 2) / length;
  const bool fits = periods >= 1 && periods <= kMaxPeriods &&
                    std::chrono::abs(gap - periods * length) <= length / 8;
  return fits ? std::optional(periods) : std::nullopt;
}

// When a thread's work varies, a fixed sleep makes the gaps between its wake-ups vary, whereas a
// periodic timer makes the lengths of its sleeps vary. So whichever is steadier, gaps or lengths,
// is what the program asked for.
std::optional<SleepPattern> SleepPatternOf(std::span<const ThreadAction* const> sleeps) {
  if (sleeps.size() < kMinSleeps) return std::nullopt;
  std::vector<Duration> gaps;
  std::vector<Duration> lengths;
  for (size_t i = 1; i < sleeps.size(); ++i) {
    gaps.push_back(sleeps[i]->time - sleeps[i - 1]->time);
    lengths.push_back(sleeps[i]->slept);
  }
  const Fit grid = FitOf(gaps, true);
  const Fit delay = FitOf(lengths, false);
  // In a near tie, the thread counts as periodic if the period is a round number.
  const bool round = (grid.length + microseconds(2)) % microseconds(250) <= microseconds(4);
  if (grid.close && (!delay.close || (round ? 3 : 8) * grid.miss < 4 * delay.miss))
    return SleepPattern{grid.length, true, grid.exact};
  if (delay.close) return SleepPattern{delay.length, false, delay.exact};
  return std::nullopt;
}

}  // namespace plugsched
