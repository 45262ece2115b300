// Per-entity load tracking (PELT): the load, runnable and util averages of an entity or a queue,
// with a half-life of 32 periods of 2^20 ns. Periods are counted from 0 on the CPU's tracking
// clock, so a task's sums decay in step with its CPU's sums, and can be added to or subtracted from
// them.
#pragma once

#include <cstdint>

#include "schedulers/fair/decay.h"

namespace plugsched::fair {

// The util of a task that never stops, and the capacity of the fastest CPU.
inline constexpr int64_t kFullScale = 1024;

class Averages {
 public:
  // What has held since the last update. For a task, each is 0 or 1.
  struct Input {
    int64_t load = 0;      // for a queue, its members' total weight
    int64_t runnable = 0;  // for a queue or a cgroup, the tasks beneath it that are awake
    bool running = false;
  };

  int64_t load() const { return load_; }
  int64_t runnable() const { return runnable_; }
  int64_t util() const { return util_; }
  int64_t util_sum() const { return util_sum_; }
  int64_t period() const { return units_ >> kPeriodBits; }  // of the last update

  bool IsAt(int64_t clock_ns) const { return clock_ns >> kUnitBits == units_; }
  // The averages change only when an update crosses into a new period.
  static int64_t NsLeftInPeriod(int64_t clock_ns) {
    constexpr int64_t kPeriodNs = kPeriodUnits << kUnitBits;
    return kPeriodNs - (clock_ns & (kPeriodNs - 1));
  }

  // `weight` is that of an entity, and 1 for a queue, whose input is already weighted.
  void Advance(int64_t clock_ns, const Input& input, int64_t weight = 1);

  // Gives a new task full load, and `util` as both its other averages.
  void Start(int64_t clock_ns, int64_t weight, int64_t util);
  // Carries a task's averages over to another queue's clock.
  void Rebase(int64_t clock_ns);
  void Reweigh(int64_t weight) { load_ = weight * load_sum_ / FullSum(); }

  // Adds an entity's share to a queue's averages, or takes it away. Both must be up to date.
  void Add(const Averages& task, int64_t weight) { Combine(task, weight, 1); }
  void Subtract(const Averages& task, int64_t weight) { Combine(task, weight, -1); }

  // These are for a cgroup's entity of this weight, after a task's share has come to the cgroup's
  // queue or has gone from it. `queue_weight` is the total weight of the queue's members.
  void FollowArrival(const Averages& queue, const Averages& task, int64_t weight);
  void FollowDeparture(const Averages& queue, int64_t queue_weight, int64_t weight);

 private:
  static constexpr int kUnitBits = 10;    // a unit is 1024 ns
  static constexpr int kPeriodBits = 10;  // a period is 1024 units
  static constexpr int64_t kPeriodUnits = int64_t{1} << kPeriodBits;
  // The sum of an input that has always been 1, at the end of a period and at the start of the
  // next.
  static constexpr int64_t kGreatestSumUnits = 47742;
  static constexpr int64_t kCarriedSumUnits = kGreatestSumUnits - kPeriodUnits;

  int64_t Phase() const { return units_ & (kPeriodUnits - 1); }
  int64_t FullSum() const { return kCarriedSumUnits + Phase(); }
  void Accumulate(Input input, int64_t units);
  void Cross(Decay decay, int64_t units, Input input, int64_t weight);
  void CrossMany(int64_t units, int64_t load, int64_t runnable, bool running, int64_t weight);
  void Combine(const Averages& task, int64_t weight, int64_t sign);
  void Follow(const Averages& queue, int64_t load_sum, int64_t weight);

  int64_t units_ = 0;  // the clock at the last update
  int64_t load_sum_ = 0;
  int64_t runnable_sum_ = 0;
  int64_t util_sum_ = 0;
  int64_t load_ = 0;
  int64_t runnable_ = 0;
  int64_t util_ = 0;
};

inline void Averages::Accumulate(Input input, int64_t units) {
  load_sum_ += input.load * units;
  runnable_sum_ += input.runnable * units * kFullScale;
  if (input.running) util_sum_ += units * kFullScale;
}

inline void Averages::Advance(int64_t clock_ns, const Input& input, int64_t weight) {
  const int64_t units = clock_ns >> kUnitBits;
  const int64_t periods = (units >> kPeriodBits) - (units_ >> kPeriodBits);
  if (periods == 0) {
    Accumulate(input, units - units_);
    units_ = units;
  } else if (static_cast<uint64_t>(periods) < Decay::kHalfLifePeriods) [[likely]] {
    Cross(Decay(periods), units, input, weight);
  } else {
    CrossMany(units, input.load, input.runnable, input.running, weight);
  }
}

inline void Averages::Cross(Decay decay, int64_t units, Input input, int64_t weight) {
  const int64_t rest_of_first_period = decay.Of(kPeriodUnits - Phase());
  const int64_t whole_periods = kCarriedSumUnits - decay.Of(kGreatestSumUnits);
  units_ = units;
  load_sum_ = decay.Of(load_sum_);
  runnable_sum_ = decay.Of(runnable_sum_);
  util_sum_ = decay.Of(util_sum_);
  Accumulate(input, rest_of_first_period + whole_periods + Phase());

  Reweigh(weight);
  runnable_ = runnable_sum_ / FullSum();
  util_ = util_sum_ / FullSum();
}

}  // namespace plugsched::fair
