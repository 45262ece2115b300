// Weights, and the fixed-point arithmetic that turns real time into virtual time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace plugsched::fair {

inline constexpr int kStrongestNice = -20;
inline constexpr int kWeakestNice = 19;

constexpr int ClampNice(int nice) { return std::clamp(nice, kStrongestNice, kWeakestNice); }

// (value * factor) >> shift for a value that is not negative, with no overflow in the product.
constexpr int64_t MultiplyAndShift(int64_t value, uint32_t factor, int shift) {
  return static_cast<int64_t>(static_cast<__uint128_t>(static_cast<uint64_t>(value)) * factor >>
                              (shift & 63));
}

// A fraction whose divisor is given as a 32-bit reciprocal, since Linux avoids dividing. The result
// falls a few ns short, and that decides on which tick a slice ends.
class Fraction {
 public:
  static constexpr int kBits = 32;

  constexpr Fraction(uint64_t numerator, uint64_t reciprocal) {
    const uint64_t product = numerator * reciprocal;
    const int excess_bits = static_cast<int>(std::bit_width(product >> kBits));
    factor_ = static_cast<uint32_t>(product >> excess_bits);
    shift_ = kBits - excess_bits;
  }

  constexpr int64_t Of(int64_t value) const { return MultiplyAndShift(value, factor_, shift_); }

 private:
  uint32_t factor_ = 0;
  int shift_ = 0;
};

class Weight {
 public:
  static constexpr int kAtNiceZero = 1024;
  static constexpr int kOfIdlePolicy = 3;
  // A cgroup's shares are divided among CPUs, so its entities need a finer unit than a task does.
  static constexpr int64_t kFineScale = 1024;
  // Linux applies this minimum both to a fine weight and to the weight that is rounded from it.
  static constexpr int64_t kLeastOfCgroup = 2;

  constexpr explicit Weight(int value = kAtNiceZero)
      : Weight(value * kFineScale, Reciprocal(value)) {}

  static constexpr Weight OfNice(int nice) {
    return Weight(kByNice[ClampNice(nice) - kStrongestNice]);
  }

  // Linux has no table of reciprocals for a cgroup's weight, and rounds the reciprocal down.
  static constexpr Weight OfCgroup(int64_t fine) {
    return {fine, static_cast<uint64_t>(UINT32_MAX / Coarse(fine))};
  }

  static constexpr int64_t Coarse(int64_t fine) {
    return std::max(kLeastOfCgroup, fine / kFineScale);
  }

  constexpr int64_t value() const { return value_; }
  constexpr int64_t fine() const { return fine_; }

  // How far running for `real_ns` advances a virtual time.
  constexpr int64_t Virtual(int64_t real_ns) const {
    return fine_ == kAtNiceZero * kFineScale ? real_ns : to_virtual_.Of(real_ns);
  }

  // This weight's part of a period that is shared among `total_weight`.
  constexpr int64_t PartOf(int64_t period_ns, int64_t total_weight) const {
    return Fraction(value_, UINT32_MAX / total_weight).Of(period_ns);
  }

 private:
  // Each step of nice is worth about a quarter.
  static constexpr std::array kByNice{
      88761, 71755, 56483, 46273, 36291, 29154, 23254, 18705, 14949, 11916,  // from -20
      9548,  7620,  6100,  4904,  3906,  3121,  2501,  1991,  1586,  1277,   // from -10
      1024,  820,   655,   526,   423,   335,   272,   215,   172,   137,    // from 0
      110,   87,    70,    56,    45,    36,    29,    23,    18,    15};    // from 10

  static constexpr uint64_t Reciprocal(uint64_t weight) {
    const uint64_t nearest = ((uint64_t{1} << Fraction::kBits) + weight / 2) / weight;
    // Four entries of Linux's table are not rounded to nearest.
    const bool low = weight == 56 || weight == 45 || weight == 29 || weight == 23;
    return low ? nearest - 1 : nearest;
  }

  constexpr Weight(int64_t fine, uint64_t reciprocal)
      : value_(static_cast<int>(Coarse(fine))),
        fine_(static_cast<int>(fine)),
        to_virtual_(kAtNiceZero, reciprocal) {}

  int value_;
  int fine_;
  Fraction to_virtual_;
};

}  // namespace plugsched::fair
