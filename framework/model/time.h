// Time in integer nanoseconds, and its written form.
//
//   ParseDuration("2.3 ms")  is 2'300'000 ns
//   FormatDuration(1500us)   is "1.5ms"
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace plugsched {

using Duration = std::chrono::nanoseconds;
using Time = Duration;  // since the start of the run

inline constexpr Time kNever = Time::max();

// CPUs x elapsed must fit in 63 bits on the largest machine.
inline constexpr Duration kLongestRun = std::chrono::hours(500);

// A decimal number and a unit (ns, us, ms, s, min, h), in any case and with optional blanks.
// Refuses what is negative, finer than 1 ns or longer than kLongestRun.
absl::StatusOr<Duration> ParseDuration(std::string_view text);

// Exact, and accepted by ParseDuration.
std::string FormatDuration(Duration duration);

// To about three significant digits, for people.
std::string FormatRoughly(Duration duration);

}  // namespace plugsched
