// A thread's recent run time and sleep time, from which ULE computes its interactivity score.
#pragma once

#include <algorithm>
#include <cstdint>

namespace plugsched::freebsd {

inline constexpr int64_t kHistoryUnitsPerHzTick = 1024;
inline constexpr int kWorstScore = 100;
inline constexpr int kHalfScore = kWorstScore / 2;

// In history units. Time spent waiting in a queue is in neither.
struct History {
  int64_t run = 0;
  int64_t sleep = 0;

  bool operator==(const History&) const = default;
  int64_t total() const { return run + sleep; }

  // From 0, for always asleep, to kWorstScore, for never. Each ULE has its own answer to a tie.
  int Score(int for_a_tie) const {
    if (sleep > run) return HalfScale(run, sleep);
    return run > sleep ? kWorstScore - HalfScale(sleep, run) : for_a_tie;
  }

  void Divide(int64_t divisor) {
    run /= divisor;
    sleep /= divisor;
  }

  // A child keeps its parent's ratio but little of the weight, so that it is soon judged afresh.
  void ShrinkTowards(int64_t limit) {
    if (total() > limit) Divide(total() / limit);
  }

 private:
  static int HalfScale(int64_t smaller, int64_t larger) {
    return static_cast<int>(smaller / std::max<int64_t>(1, larger / kHalfScore));
  }
};

}  // namespace plugsched::freebsd
