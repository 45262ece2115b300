// ULE's arithmetic: the run and sleep history that gives the interactivity score, the window over
// which CPU use is measured, and the priority that is computed from both.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/freebsd/clocks.h"
#include "schedulers/freebsd/history.h"
#include "schedulers/freebsd/priorities.h"

namespace plugsched::ule {

using freebsd::History;
using freebsd::kHistoryUnitsPerHzTick;

inline constexpr int64_t kHz = freebsd::kClocks.hz;

// In history units.
inline constexpr int64_t kHistoryPerSecond = kHz * kHistoryUnitsPerHzTick;
inline constexpr int64_t kHistoryPerStatTick = kHistoryPerSecond / freebsd::kClocks.stat_hz;
inline constexpr int64_t kHistoryLimit = 5 * kHistoryPerSecond;
inline constexpr int64_t kHistoryLimitAtFork = kHistoryPerSecond / 2;

// The further a history has passed its limit, the harder it is cut back.
inline History Trimmed(History history) {
  const auto [run, sleep] = history;
  if (history.total() < kHistoryLimit) return history;
  if (history.total() <= kHistoryLimit / 5 * 6) return {run / 5 * 4, sleep / 5 * 4};
  if (history.total() <= 2 * kHistoryLimit) return {run / 2, sleep / 2};
  return run > sleep ? History{kHistoryLimit, 1} : History{1, kHistoryLimit};
}

inline void Extend(History& history, History more) {
  history = Trimmed({history.run + more.run, history.sleep + more.sleep});
}

// CPU use over the last ten or eleven seconds.
struct UsageWindow {
  static constexpr int64_t kSeconds = 10;
  static constexpr int64_t kLengthHzTicks = kSeconds * kHz;
  static constexpr int64_t kLongestHzTicks = kLengthHzTicks + kHz;

  int64_t used = 0;   // history units
  int64_t first = 0;  // hz ticks
  int64_t last = 0;

  void Advance(int64_t now, bool running) {
    const int64_t start = now - kLengthHzTicks;
    if (last <= start) {
      used = 0;
      first = start;
    } else if (now - first >= kLongestHzTicks) {
      used = used / (last - first) * (last - start);
      first = start;
    }
    if (running) used += (now - last) * kHistoryUnitsPerHzTick;
    last = now;
  }

  int64_t used_hz_ticks() const { return used / kHistoryUnitsPerHzTick; }

  // In fixed point. The divisor is ten seconds, whatever the window spans.
  int64_t PercentCpu() const {
    return freebsd::kFixedOne * std::min(used_hz_ticks() / kSeconds, kHz) / kHz;
  }
};

// The timeshare band, split into an interactive part and a batch part.
class PriorityScale {
 public:
  PriorityScale(bool is_13, int threshold)
      : is_13_(is_13),
        threshold_(threshold),
        best_interactive_((is_13 ? freebsd::kBands13 : freebsd::kBands14).timeshare),
        interactive_levels_((freebsd::kBestIdleClassPriority - best_interactive_ - kNiceSpan) / 2) {
  }

  int best_batch() const { return best_interactive_ + interactive_levels_; }
  int batch_levels() const { return freebsd::kBestIdleClassPriority - best_batch(); }

  // With the usual threshold the original does not trouble to grade the upper half.
  int Score(const History& history) const {
    if (threshold_ <= freebsd::kHalfScore && history.run >= history.sleep) {
      return freebsd::kHalfScore;
    }
    return history.Score(history.run == 0 ? 0 : freebsd::kHalfScore);
  }

  int ScoreWithNice(const History& history, int nice) const {
    return std::max(0, Score(history) + nice);
  }

  int UserPriority(const History& history, const UsageWindow& window, int nice) const {
    const int score = ScoreWithNice(history, nice);
    if (score >= threshold_) return best_batch() + freebsd::kNiceOffset + nice + UsageLevel(window);
    // 13.0 divides first, and so uses only a part of the range.
    return best_interactive_ + (is_13_ ? interactive_levels_ / threshold_ * score
                                       : interactive_levels_ * score / threshold_);
  }

 private:
  static constexpr int kNiceSpan = 40;

  int UsageLevel(const UsageWindow& window) const {
    const int64_t levels = batch_levels() - kNiceSpan;
    const int64_t span = std::max(window.last - window.first, kHz);
    const int64_t hz_ticks_per_level = (span + levels - 1) / levels;
    return static_cast<int>(std::min(window.used_hz_ticks() / hz_ticks_per_level, levels - 1));
  }

  bool is_13_;
  int threshold_;
  int best_interactive_;
  int interactive_levels_;
};

}  // namespace plugsched::ule
