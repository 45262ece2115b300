// The entitlement-based mode of zaphod. Each CPU tracks its "yardstick": the highest recent usage
// per share among its tasks. A task's base priority comes from its own usage per share, relative to
// the yardstick.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/spa/task.h"

namespace plugsched::zaphod {

class Yardstick {
 public:
  explicit Yardstick(spa::Proportion usage_per_share = 0) : usage_per_share_(usage_per_share) {}

  spa::Proportion usage_per_share() const { return usage_per_share_; }

  // Returns the task's priority before bonuses. A task that exceeds the yardstick raises it.
  int Measure(const spa::Task& task) {
    constexpr int kLevelsWithinCap = 19;
    constexpr int kLevelsOverCap = 20;
    if (task.background()) return spa::kWorstOrdinaryPriority;
    RaiseTo(task);
    const spa::Proportion usage = task.statistics.usage;
    if (task.over_soft_cap()) {
      return spa::kWorstOrdinaryPriority -
             spa::Spread(spa::Ratio(task.soft_cap, usage), kLevelsOverCap);
    }
    return spa::kBonusLevels +
           spa::Spread(spa::Ratio(usage / task.shares, usage_per_share_), kLevelsWithinCap);
  }

  // It loses 1% in each period, but not below the task that is running then, if any.
  void Age(int64_t tick_count, int64_t period_ticks, const spa::Task* running) {
    constexpr spa::Proportion kKept = spa::FromPerMille(990);
    ticks_into_period_ += tick_count;
    if (ticks_into_period_ < period_ticks) return;
    for (int64_t periods = ticks_into_period_ / period_ticks; periods > 0 && usage_per_share_ > 0;
         --periods) {
      usage_per_share_ = usage_per_share_ * kKept / spa::kOne;
    }
    ticks_into_period_ %= period_ticks;
    if (running != nullptr) RaiseTo(*running);
  }

 private:
  void RaiseTo(const spa::Task& task) {
    const spa::Proportion usage = std::min(task.statistics.usage, task.soft_cap);
    usage_per_share_ = std::max(usage_per_share_, usage / task.shares);
  }

  spa::Proportion usage_per_share_;
  int64_t ticks_into_period_ = 0;
};

}  // namespace plugsched::zaphod
