// The arithmetic of nicksched: a task's decaying record of sleep, its priority and its slice.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/linux26/task.h"

namespace plugsched::nicksched {

// Time is counted in units of about a microsecond, but moves only at ticks.
inline constexpr int64_t kUnitsPerMs = 1024;
inline constexpr int64_t kMemoryUnits = 256 * kUnitsPerMs;
inline constexpr int64_t kWholeShare = 1024;

class History {
 public:
  constexpr History() = default;
  constexpr History(int64_t total_units, int64_t sleep_units)
      : total_units_(total_units), sleep_units_(sleep_units) {}

  constexpr int64_t total_units() const { return total_units_; }
  constexpr int64_t sleep_units() const { return sleep_units_; }

  // Out of kWholeShare. Time spent waiting for the CPU is no part of it.
  constexpr int64_t SleepShare() const { return kWholeShare * sleep_units_ / (total_units_ + 1); }

  constexpr void AddRun(int64_t units) { Add(std::min(units, kMemoryUnits)); }

  // At nice 0 a sleep weighs about a sixth of an equal run. A higher nice makes it weigh more.
  constexpr void AddSleep(int64_t units, int nice) {
    constexpr int64_t kWeightAtNiceZero = 42;
    constexpr int64_t kWeightScale = 32;
    constexpr int64_t kSleepDivisor = 8;
    const int64_t scaled =
        std::min(units, 2 * kMemoryUnits) * (kWeightAtNiceZero + nice) / kWeightScale;
    const int64_t weight = (scaled + kSleepDivisor - 1) / kSleepDivisor;
    Add(weight);
    sleep_units_ += weight;
  }

  // Returns a child's history: short, so that it soon gives way to the child's own, and with three
  // quarters of this one's share. This one pays for it with up to a quarter of its sleep.
  constexpr History Fork() {
    constexpr int64_t kChildUnits = kMemoryUnits / 8;
    const int64_t share = SleepShare();
    const History child(kChildUnits, kChildUnits / kWholeShare * (share - share / 4));
    sleep_units_ -= std::min(sleep_units_ / 4, child.sleep_units_);
    return child;
  }

 private:
  constexpr void Add(int64_t weight) {
    const auto decayed = [weight](int64_t units) {
      return ((kMemoryUnits - weight) * units + kMemoryUnits / 2) / kMemoryUnits;
    };
    total_units_ = decayed(total_units_) + weight;
    sleep_units_ = decayed(sleep_units_);
  }

  int64_t total_units_ = 0;
  int64_t sleep_units_ = 0;
};

struct Task : linux26::Task {
  History history;
  int64_t stamp_units = 0;  // the clock at its latest wake-up, dispatch or stop
  int64_t used_ticks = 0;
  int64_t extra_ticks = 0;  // added to its next slice
  bool slice_spent = false;
  int64_t left_in_round = 0;  // its CPU's round when it last left the queue
};

constexpr int PriorityOf(int nice, const History& history) {
  constexpr int kMaxBonus = 20;
  constexpr int kWorstPriority = 58;
  const auto bonus =
      static_cast<int>((kMaxBonus * history.SleepShare() + kWholeShare / 2) / kWholeShare);
  return std::clamp(linux26::StaticPriority(nice) + kMaxBonus - bonus, 0, kWorstPriority);
}

// By itself a higher nice has the longer slice. Nice works because the lower one runs first and
// expires first, and the slices of the rest then shrink with the square of their distance from it.
constexpr int64_t SliceMs(int nice, int best_expired_nice, int64_t base_ms) {
  constexpr int64_t kLeastDistance = 3;
  const auto scale = [](int64_t own_nice, int64_t distance) {
    constexpr int64_t kLengthAtNiceZero = 29;
    constexpr int64_t kPrecision = 1024;
    return kPrecision * (kLengthAtNiceZero + own_nice) / (distance * distance);
  };
  const int64_t distance = kLeastDistance + std::max(0, nice - best_expired_nice);
  return std::max<int64_t>(1, scale(nice, distance) * base_ms / scale(0, kLeastDistance));
}

}  // namespace plugsched::nicksched
