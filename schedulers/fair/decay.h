// The exponential decay of a load-tracking sum, with a half-life of 32 periods.
#pragma once

#include <array>
#include <cstdint>

#include "schedulers/fair/weights.h"

namespace plugsched::fair {

class Decay {
 public:
  static constexpr int kHalfLifePeriods = 32;

  constexpr explicit Decay(uint64_t periods) {
    if (periods > kLongestMemoryPeriods) return;
    halvings_ = periods / kHalfLifePeriods;
    remainder_ = kRemainders[periods % kHalfLifePeriods];
  }

  // For a sum that is not negative.
  constexpr int64_t Of(int64_t sum) const {
    const auto halved = static_cast<uint64_t>(sum >> halvings_);
    return static_cast<int64_t>(__uint128_t{halved} * remainder_ >> 2 * Fraction::kBits);
  }

 private:
  static constexpr uint64_t kLongestMemoryPeriods = 63 * kHalfLifePeriods;

  // What is left after 0 to 31 periods, as Linux's 32-bit fractions. Each is in the upper half of
  // a word, so that a decayed sum is just the high word of a product.
  static constexpr auto kRemainders = [] {
    constexpr double kDecayPerPeriod = 0.97857206208770013;  // the 32nd root of a half
    std::array<uint64_t, kHalfLifePeriods> remainders{};
    double remainder = UINT32_MAX;
    for (uint64_t& entry : remainders) {
      entry = static_cast<uint64_t>(remainder) << Fraction::kBits;
      remainder *= kDecayPerPeriod;
    }
    return remainders;
  }();

  uint64_t halvings_ = 0;
  uint64_t remainder_ = 0;
};

}  // namespace plugsched::fair
