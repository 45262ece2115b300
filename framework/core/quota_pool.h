// The CPU time that a cgroup with a quota has left in the present period.
#pragma once

#include <algorithm>

#include "framework/model/cgroup.h"

namespace plugsched {

// CPUs do not use the pool directly. Each CPU draws from it into a balance of its own, which never
// expires, and which is negative if the CPU has overrun.
class QuotaPool {
 public:
  QuotaPool(Duration quota, Duration burst)
      : quota_(quota), burst_(burst), left_(quota + burst), left_after_refill_(left_) {}

  Duration left() const { return left_; }

  // Raises `balance` towards `target`, as far as the pool allows. Returns whether it drew anything.
  bool Draw(Duration& balance, Duration target) {
    const Duration drawn = std::min(left_, target - balance);
    left_ -= drawn;
    balance += drawn;
    return drawn > Duration(0);
  }

  // Takes back whatever `balance` has above `kept`.
  void TakeBack(Duration& balance, Duration kept) {
    const Duration slack = std::max(Duration(0), balance - kept);
    left_ += slack;
    balance -= slack;
  }

  // Starts a period. Returns how much more than the quota was drawn in the last one.
  Duration Refill() {
    const Duration excess = left_after_refill_ - left_ - quota_;
    left_after_refill_ = left_ = std::min(left_ + quota_, quota_ + burst_);
    return std::max(Duration(0), excess);
  }

 private:
  Duration quota_;
  Duration burst_;
  Duration left_;
  Duration left_after_refill_;
};

}  // namespace plugsched
