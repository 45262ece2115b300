// FreeBSD's two clocks, and the fixed-point unit in which it measures CPU use.
#pragma once

#include <cstdint>

namespace plugsched::freebsd {

// In ticks a second. The hz clock tells the time; the stat clock charges whoever it finds running.
struct Clocks {
  int hz;
  int stat_hz;
};

inline constexpr Clocks kClocks{.hz = 1000, .stat_hz = 127};
inline constexpr Clocks kClocks2003{.hz = 100, .stat_hz = 128};

// 1.0 in the kernel's fixed point, for %CPU and the load average.
inline constexpr int64_t kFixedOne = 2048;

constexpr int PartsPerMillion(int64_t fixed_point) {
  return static_cast<int>(fixed_point * 1'000'000 / kFixedOne);
}

}  // namespace plugsched::freebsd
