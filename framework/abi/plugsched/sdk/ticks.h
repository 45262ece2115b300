// Units of time, and the arithmetic of a clock whose tick k falls at floor(k * 10^9 / rate) ns.
#pragma once

#include <algorithm>
#include <cstdint>

namespace plugsched::sdk {

inline constexpr int64_t kMicrosecond = 1'000;
inline constexpr int64_t kMillisecond = 1'000'000;
inline constexpr int64_t kSecond = 1'000'000'000;

// Whole seconds are split off in both directions, so that long runs do not overflow.
constexpr int64_t TimeOfTick(int64_t tick, int64_t rate) {
  return tick / rate * kSecond + tick % rate * kSecond / rate;
}

// The number of ticks that fall at or before `time_ns`.
constexpr int64_t TicksUntil(int64_t time_ns, int64_t rate) {
  if (time_ns < 0) return 0;
  return time_ns / kSecond * rate + ((time_ns % kSecond + 1) * rate - 1) / kSecond;
}

// A length in ms as the nearest number of ticks, and at least one.
constexpr int64_t MillisecondsToTicks(int64_t milliseconds, int64_t rate) {
  return std::max<int64_t>(1, (milliseconds * rate + 500) / 1000);
}

}  // namespace plugsched::sdk
