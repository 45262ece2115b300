// Tells a thread that wakes on a grid from one that sleeps for fixed lengths, or neither.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "framework/trace/history.h"

namespace plugsched {

struct Rhythm {
  Duration length{};  // the period, or the length of each sleep
  bool periodic = false;
  bool exact = false;  // so regular that only a clock could be behind it

  // How many periods this gap is, if it is nearly a small whole number of them.
  std::optional<int64_t> PeriodsIn(Duration gap) const;
};

// `sleeps` are one thread's, in order.
std::optional<Rhythm> RhythmOf(std::span<const ThreadAction* const> sleeps);

}  // namespace plugsched
