#include "framework/model/random.h"

#include <algorithm>
#include <bit>

#include "absl/numeric/int128.h"

namespace plugsched {
namespace {

constexpr int kFractionBits = 24;
constexpr int64_t kLn2 = 11'629'080;  // ln 2, in fixed point
static_assert(Random::kOne == int64_t{1} << kFractionBits);

// Each squaring of the mantissa yields one more bit of its logarithm.
uint64_t FixedPointLog2(uint64_t value) {
  uint64_t log = std::bit_width(value) - 1;
  uint64_t mantissa = (value << std::countl_zero(value)) >> 32;
  for (int bit = 0; bit < kFractionBits; ++bit) {
    mantissa = (mantissa * mantissa) >> 31;
    const uint64_t carry = mantissa >> 32;
    log = log << 1 | carry;
    mantissa >>= carry;
  }
  return log;
}

}  // namespace

int64_t Random::Between(int64_t low, int64_t high) {
  const auto span = static_cast<uint64_t>(high - low) + 1;
  return low + static_cast<int64_t>(absl::Uint128High64(absl::uint128(Next()) * span));
}

int64_t Random::Exponential(int64_t mean) {
  const uint64_t minus_log2 = (uint64_t{64} << kFractionBits) - FixedPointLog2(Next() | 1);
  return static_cast<int64_t>((absl::uint128(mean) * minus_log2 * kLn2) >> (2 * kFractionBits));
}

// This is rejection sampling. An exponential x that is kept with probability e^(-(x - 1)^2 / 2) is
// distributed as the size of a normal number.
int64_t Random::Normal() {
  while (true) {
    const int64_t size = Exponential(kOne);
    if (Exponential(2 * kOne) >= (size - kOne) * (size - kOne) / kOne)
      return Between(0, 1) == 0 ? size : -size;
  }
}

// The power is split into whole doublings, and a rest below ln 2 for which the series is short.
int64_t Random::TimesExp(int64_t value, int64_t power, int64_t largest) {
  constexpr int64_t kMaxDoublings = 62;
  const int64_t doublings = power / kLn2 - (power % kLn2 < 0 ? 1 : 0);
  const int64_t rest = power - doublings * kLn2;
  int64_t sum = 0;
  for (int64_t term = kOne, order = 1; term > 0; term = term * rest / kOne / order++) sum += term;
  if (doublings > kMaxDoublings) return largest;
  const int shift = static_cast<int>(std::min<int64_t>(kFractionBits - doublings, 127));
  const absl::uint128 product = absl::uint128(value) * sum;
  const absl::uint128 result = shift >= 0 ? product >> shift : product << -shift;
  return static_cast<int64_t>(std::min(result, absl::uint128(largest)));
}

Random Random::Branch(std::string_view key) const {
  Random branch = Branch(key.size());
  for (const char byte : key) branch = branch.Branch(static_cast<unsigned char>(byte));
  return branch;
}

}  // namespace plugsched
