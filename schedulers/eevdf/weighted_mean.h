// The weighted mean of the virtual runtimes in one queue, rounded down, with no accumulated error.
// The mean is stored as a quotient and a remainder, which avoids a sum of products that could
// overflow.
#pragma once

#include <cstdint>

#include "schedulers/fair/virtual_time.h"

namespace plugsched::eevdf {

class WeightedMean {
 public:
  // With nothing in it, the mean stays where it was.
  fair::VirtualTime value() const { return value_; }
  int64_t total_weight() const { return total_weight_; }

  void Add(fair::VirtualTime time, int64_t weight) {
    total_weight_ += weight;
    if (total_weight_ == weight) {
      value_ = time;
    } else {
      Advance(time - value_, weight);
    }
  }

  void Remove(fair::VirtualTime time, int64_t weight) {
    total_weight_ -= weight;
    if (total_weight_ == 0) {
      remainder_ = 0;
    } else {
      Advance(value_ - time, weight);
    }
  }

  // One of the times, which has this weight, has moved by `distance`.
  void Advance(int64_t distance, int64_t weight) {
    if (weight == total_weight_ && remainder_ == 0) {
      value_ += distance;
      return;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the total includes `weight`
    const int64_t rest = remainder_ + distance % total_weight_ * weight;
    const int64_t borrow = rest % total_weight_ < 0 ? 1 : 0;
    const int64_t shift = distance / total_weight_ * weight + rest / total_weight_ - borrow;
    remainder_ = rest % total_weight_ + borrow * total_weight_;
    value_ += shift;
  }

 private:
  fair::VirtualTime value_;
  int64_t remainder_ = 0;  // from 0 to just under the total weight
  int64_t total_weight_ = 0;
};

}  // namespace plugsched::eevdf
