// FreeBSD's two clocks, and the fixed-point unit in which it measures CPU use.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"

namespace plugsched::freebsd {

// In ticks a second. The hz clock tells the time; the stat clock charges whoever it finds running.
struct Clocks {
  int hz;
  int stat_hz;
};

inline constexpr Clocks kClocks{.hz = 1000, .stat_hz = 127};
inline constexpr Clocks kClocks2003{.hz = 100, .stat_hz = 128};

// The same as services.TicksAt(kHz), in one division, since an hz tick is a whole number of ns.
template <int64_t kHz>
int64_t HzTicks(const sdk::Services& services) {
  static_assert(sdk::kSecond % kHz == 0);
  return services.raw().clock->ticked_until_ns / (sdk::kSecond / kHz);
}

// 1.0 in the kernel's fixed point, for %CPU and the load average.
inline constexpr int64_t kFixedOne = 2048;

constexpr int PartsPerMillion(int64_t fixed_point) {
  return static_cast<int>(fixed_point * 1'000'000 / kFixedOne);
}

}  // namespace plugsched::freebsd
