// Time is counted in whole nanoseconds. These functions parse and format it.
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

// Runs are limited so that CPUs x elapsed time fits in 63 bits, even on the largest machine.
inline constexpr Duration kLongestRun = std::chrono::hours(500);

// Parses a decimal number and a unit (ns, us, ms, s, min, h), in either case and with optional
// blanks. Refuses a duration that is negative, finer than 1 ns or longer than kLongestRun.
absl::StatusOr<Duration> ParseDuration(std::string_view text);

// Formats a duration exactly, in a form that ParseDuration accepts.
std::string FormatDuration(Duration duration);

// Formats a duration for people to read, to about three significant digits.
std::string FormatRoughly(Duration duration);

}  // namespace plugsched
