// What the SPA schedulers measure: how each task spends its time, and each CPU's load.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/spa/proportion.h"

namespace plugsched::spa {

// A sum loses this fraction of itself in each cycle, and so stands for about this many cycles.
inline constexpr int64_t kCyclesRemembered = 16;

// A task whose sleeps add up to this is idle rather than interactive.
inline constexpr int64_t kIdleSleepNs = kCyclesRemembered * 15 * 60 * sdk::kSecond;

// A sum is never negative, and an unsigned division is a plain shift.
constexpr void Decay(int64_t& sum_ns) {
  sum_ns = static_cast<int64_t>(static_cast<uint64_t>(sum_ns) * (kCyclesRemembered - 1) /
                                kCyclesRemembered);
}

struct Statistics {
  // A cycle ends at each wake-up and end of slice, so history fades by the event and not by the
  // second.
  constexpr void CloseCycle() {
    Decay(sleep_ns);
    Decay(interactive_sleep_ns);
    Decay(cpu_ns);
    Decay(delay_ns);
    usage = sleep_ns + cpu_ns == 0 ? 0 : Ratio(cpu_ns, total_ns());
    sleepiness = Ratio(interactive_sleep_ns, sleep_ns + cpu_ns);
  }

  constexpr int64_t total_ns() const { return sleep_ns + cpu_ns + delay_ns; }

  // The delay beyond what the task should expect from `load`, of which `own_load` is its own.
  constexpr int64_t ExcessDelayNs(int64_t load, int64_t own_load) const {
    const Wide expected_ns = load > own_load ? Wide{cpu_ns} * (load - own_load) / own_load : 0;
    return static_cast<int64_t>(std::max<Wide>(0, delay_ns - expected_ns));
  }

  // Up to `most` levels, in proportion to that excess.
  constexpr int LinearDelayBonus(int64_t load, int64_t own_load, int64_t most) const {
    const int64_t excess_ns = most == 0 ? 0 : ExcessDelayNs(load, own_load);
    return excess_ns == 0 ? 0 : static_cast<int>(most * excess_ns / (excess_ns + cpu_ns));
  }

  int64_t sleep_ns = 0;
  int64_t interactive_sleep_ns = 0;  // the part of sleep_ns not spent on a disk or a pipe
  int64_t cpu_ns = 0;
  int64_t delay_ns = 0;  // runnable, but not running

  // As of the last cycle.
  Proportion usage = 0;       // cpu_ns, of the total
  Proportion sleepiness = 0;  // interactive_sleep_ns, of sleep and CPU time
};

// A load average on which a steady count of one reads as kUnit, and to which each tick adds kGain
// for each one counted. It rounds down, so from below it settles well short of the true load.
template <int64_t kUnitLoad, int64_t kGain>
struct LoadAverage {
  static constexpr int64_t kUnit = kUnitLoad;

  static constexpr int64_t After(int64_t ticks, int64_t load, int64_t count) {
    for (; ticks > 0; --ticks) {
      const int64_t next = load * (kUnit - kGain) / kUnit + kGain * count;
      if (next == load) break;
      load = next;
    }
    return load;
  }
};

using FastLoad = LoadAverage<16, 1>;
using SlowLoad = LoadAverage<128, 2>;

}  // namespace plugsched::spa
