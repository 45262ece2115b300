// The fixed-point arithmetic of the SPA schedulers. Its rounding is part of their behaviour.
#pragma once

#include <cmath>
#include <cstdint>

namespace plugsched::spa {

// A fraction from 0 to kOne.
using Proportion = int64_t;
inline constexpr int kProportionBits = 24;
inline constexpr Proportion kOne = Proportion{1} << kProportionBits;
inline constexpr int64_t kPerMille = 1000;

__extension__ using Wide = __int128;

constexpr Proportion FromPerMille(int64_t parts) { return parts * kOne / kPerMille; }

// For part <= whole. Nothing out of nothing is kOne.
constexpr Proportion Ratio(uint64_t part, uint64_t whole) {
  if (part == whole) return kOne;
  while (part > UINT64_MAX >> kProportionBits) {
    part /= 2;
    whole /= 2;
  }
  return static_cast<Proportion>((part << kProportionBits) / whole);
}

// Maps a proportion onto 0..most. The top value gets a band half as wide as the others.
constexpr int Spread(Proportion proportion, int64_t most) {
  return static_cast<int>(((proportion >> 1) * (2 * most + 1)) >> kProportionBits);
}

// The square root, rounded down. A double gives it exactly, because the square is below 2^52.
inline Proportion Root(Proportion proportion) {
  return static_cast<Proportion>(std::sqrt(static_cast<double>(proportion * kOne)));
}

}  // namespace plugsched::spa
