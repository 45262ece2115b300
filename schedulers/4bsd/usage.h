// 4BSD's arithmetic: each thread's estimate of CPU use, and the load average that sets how fast the
// estimate decays.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/freebsd/clocks.h"
#include "schedulers/freebsd/priorities.h"

namespace plugsched::bsd {

using freebsd::kFixedOne;

// Turns a usage estimate, in stat ticks, into priority.
class UsageScale {
 public:
  explicit UsageScale(int cpus) : ticks_per_step_(kTicksPerStepPerCpu * cpus) {}

  int64_t Add(int64_t usage, int64_t more) const {
    return std::min(usage + more, (kMaxSteps + 1) * ticks_per_step_ - 1);
  }
  bool IsAtStep(int64_t usage) const { return usage % ticks_per_step_ == 0; }

  int UserPriority(const freebsd::Bands& bands, int64_t usage, int nice) const {
    const auto steps = static_cast<int>(usage / ticks_per_step_);
    return std::clamp(bands.timeshare + freebsd::kNiceOffset + nice + steps, bands.timeshare,
                      freebsd::kWorstTimesharePriority);
  }

 private:
  static constexpr int64_t kTicksPerStepPerCpu = 8;
  static constexpr int64_t kMaxSteps = 36;

  int64_t ticks_per_step_;
};

// The one-minute load average, in fixed point.
struct LoadAverage {
  static constexpr int64_t kSampleSeconds = 5;
  static constexpr int64_t kKeptPerSample = 1884;  // of kFixedOne

  int64_t value = 0;

  void Sample(int64_t runnable) {
    value =
        (kKeptPerSample * value + (kFixedOne - kKeptPerSample) * kFixedOne * runnable) / kFixedOne;
  }

  // One second's forgetting: the busier the machine, the longer its memory.
  int64_t Decay(int64_t usage) const { return 2 * value * usage / (2 * value + kFixedOne); }

  // Makes up for the sweeps that passed over a sleeper. The original compares seconds with a
  // fixed-point number, so its short cut is taken only on an almost idle machine.
  int64_t CatchUp(int64_t usage, int64_t idle_seconds) const {
    constexpr int64_t kSecondsToForgetPerLoad = 10;
    if (idle_seconds > kSecondsToForgetPerLoad * value) return 0;
    for (int64_t owed = idle_seconds - 2; owed > 0 && usage > 0; --owed) usage = Decay(usage);
    return usage;
  }
};

// The %CPU that ps shows, in fixed point. It has no part in scheduling.
struct PercentCpu {
  static constexpr int64_t kKeptPerSecond = 1948;  // of kFixedOne

  int64_t value = 0;
  int64_t recent_ticks = 0;

  void EndSecond(int stat_hz) {
    value =
        kKeptPerSecond * value / kFixedOne + (kFixedOne - kKeptPerSecond) * recent_ticks / stat_hz;
    recent_ticks = 0;
  }
};

}  // namespace plugsched::bsd
