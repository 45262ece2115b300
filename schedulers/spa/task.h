// The per-task state of the SPA schedulers, and their priority scale.
#pragma once

#include <cstdint>

#include "schedulers/linux26/task.h"
#include "schedulers/spa/statistics.h"

namespace plugsched::spa {

inline constexpr int kBonusLevels = 17;
inline constexpr int kWorstOrdinaryPriority = 57;
inline constexpr int kBackgroundPriority = 58;

// The interactive bonus is held in fractions of a level.
inline constexpr int64_t kPartsPerLevel = 256;

// From 10000 at nice -20, through 100 at nice 0, to 1 at nice 19.
constexpr int SharesOf(int nice) {
  constexpr int kSharesAtNiceZero = 100;
  constexpr int kMaxShares = 10'000;
  if (nice > 0) return kSharesAtNiceZero - (kSharesAtNiceZero - 1) * nice / linux26::kWeakestNice;
  return kSharesAtNiceZero + (kMaxShares - kSharesAtNiceZero) * nice * nice /
                                 (linux26::kStrongestNice * linux26::kStrongestNice);
}

struct Task : linux26::Task {
  bool background() const { return soft_cap == 0; }
  bool over_soft_cap() const { return statistics.usage > soft_cap; }

  Statistics statistics;
  int64_t counted_until_ns = 0;  // the statistics hold its life up to this time
  int64_t slice_left_ticks = 0;
  int64_t interactive_bonus_parts = 0;
  int throughput_bonus = 0;  // in levels
  int base_priority = 0;     // before bonuses
  int shares = 0;
  Proportion soft_cap = kOne;
  bool suspended = false;  // runnable, but kept out of the queue by its hard cap
};

}  // namespace plugsched::spa
