// FreeBSD's priority scale, from 0 (best) to 255, and the sleep priority of each blocking call.
#pragma once

#include <cstdint>
#include <optional>

#include "plugsched/sdk.h"

namespace plugsched::freebsd {

inline constexpr int kWorstTimesharePriority = 223;
inline constexpr int kBestIdleClassPriority = 224;
inline constexpr int kIdleThreadPriority = 255;
inline constexpr int kNiceOffset = 20;  // brings the strongest nice to 0

// The priority at which each band starts.
struct Bands {
  int realtime;
  int kernel;
  int timeshare;
  int shown_as_zero;  // in the PRI column of top

  bool IsInterrupt(int priority) const { return priority < realtime && priority < kernel; }
  bool IsTimeshare(int priority) const {
    return priority >= timeshare && priority <= kWorstTimesharePriority;
  }
};

inline constexpr Bands kBands2003{
    .realtime = 128, .kernel = 64, .timeshare = 160, .shown_as_zero = 84};
inline constexpr Bands kBands13{
    .realtime = 48, .kernel = 80, .timeshare = 120, .shown_as_zero = 100};
inline constexpr Bands kBands14{.realtime = 16, .kernel = 48, .timeshare = 88, .shown_as_zero = 68};

// Steps into the kernel band.
inline constexpr int kVirtualMemoryStep = 4;
inline constexpr int kBufferStep = 12;
inline constexpr int kSocketStep = 24;
inline constexpr int kWaitStep = 28;

// What the blocking call behind a ps_sleep_kind names, if anything. A wait on a user-space mutex,
// condition variable, semaphore or barrier names no priority.
inline std::optional<int> SleepPriority(const Bands& bands, uint32_t sleep_kind) {
  switch (sleep_kind) {
    case PS_SLEEP_DISK:
    case PS_SLEEP_PIPE: return bands.kernel + kBufferStep;
    case PS_SLEEP_SOCKET: return bands.kernel + kSocketStep;
    case PS_SLEEP_TIMER:
    case PS_SLEEP_CHILD: return bands.kernel + kWaitStep;
    default: return std::nullopt;
  }
}

}  // namespace plugsched::freebsd
