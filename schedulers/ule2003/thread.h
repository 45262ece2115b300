// The per-thread state of the 2003 ULE.
#pragma once

#include <cstdint>
#include <optional>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/clocks.h"
#include "schedulers/freebsd/history.h"
#include "schedulers/freebsd/thread.h"

namespace plugsched::ule2003 {

inline constexpr int64_t kHz = freebsd::kClocks2003.hz;
inline constexpr int kStatHz = freebsd::kClocks2003.stat_hz;

// Stat ticks received in a window of some seconds, for %CPU. Times are hz ticks.
class TickWindow {
 public:
  explicit TickWindow(int64_t now = 0) : first_(now), last_(now) {}

  void Count(int64_t now, int64_t seconds) {
    if (now - first_ > (seconds + 1) * kHz) ScaleBack(now, seconds);
    ++ticks_;
    last_ = now;
  }

  // In fixed point.
  int64_t PercentCpu(int64_t now, int64_t seconds) const {
    TickWindow window = *this;
    if (now - last_ > kHz / 2 && now - first_ > seconds * kHz) window.ScaleBack(now, seconds);
    return freebsd::kFixedOne * (window.ticks_ / seconds) / kStatHz;
  }

 private:
  void ScaleBack(int64_t now, int64_t seconds) {
    const int64_t length = seconds * kHz;
    ticks_ = now - last_ >= length ? 0 : ticks_ * length / (now - first_);
    first_ = now - length;
  }

  int64_t ticks_ = 0;
  int64_t first_;
  int64_t last_;
};

struct Thread : freebsd::Thread {
  freebsd::History history;  // June and November
  int64_t sleep_credit = 0;  // January; hz ticks
  int64_t slice = 1;         // stat ticks left
  int64_t slept_at = 0;      // hz tick
  TickWindow window;

  sdk::Cpu home = 0;
  int lane = 0;                     // which of its home's queues it belongs to, even while it runs
  std::optional<int> counted_nice;  // its entry in its home's tally of nice values
};

}  // namespace plugsched::ule2003
