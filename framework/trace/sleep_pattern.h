// Detects whether a thread wakes periodically, sleeps for a fixed length each time, or does
// neither.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "framework/trace/history.h"

namespace plugsched {

// A regularity in a thread's sleeps.
struct SleepPattern {
  Duration length{};  // the period, or the length of each sleep
  bool periodic = false;
  bool exact = false;  // the sleeps are so regular that only a timer could end them

  // The number of periods in `gap`, if `gap` is close to a small whole number of periods.
  std::optional<int64_t> PeriodsIn(Duration gap) const;
};

// `values` must not be empty.
Duration Median(std::vector<Duration> values);

// `sleeps` are the sleeps of one thread, in order. Returns nothing if they are irregular.
std::optional<SleepPattern> SleepPatternOf(std::span<const ThreadAction* const> sleeps);

}  // namespace plugsched
