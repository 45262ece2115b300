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

  constexpr int64_t Of(int64_t sum) const {
    return MultiplyAndShift(sum >> halvings_, remainder_, Fraction::kBits);
  }

  // The same, for a sum below 2^31.
  constexpr int64_t OfSmall(int64_t sum) const {
    return (sum >> halvings_) * remainder_ >> Fraction::kBits;
  }

 private:
  static constexpr uint64_t kLongestMemoryPeriods = 63 * kHalfLifePeriods;

  // What is left after 0 to 31 periods, as 32-bit fractions.
  static constexpr auto kRemainders = [] {
    constexpr double kDecayPerPeriod = 0.97857206208770013;  // the 32nd root of a half
    std::array<uint32_t, kHalfLifePeriods> remainders{};
    double remainder = UINT32_MAX;
    for (uint32_t& entry : remainders) {
      entry = static_cast<uint32_t>(remainder);
      remainder *= kDecayPerPeriod;
    }
    return remainders;
  }();

  uint64_t halvings_ = 0;
  uint32_t remainder_ = 0;
};

}  // namespace plugsched::fair
