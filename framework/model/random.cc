#include "framework/model/random.h"

#include <bit>

#include "absl/numeric/int128.h"

namespace plugsched {
namespace {

constexpr int kFractionBits = 24;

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
  constexpr uint64_t kLn2 = 11'629'080;  // ln 2, in fixed point
  const uint64_t minus_log2 = (uint64_t{64} << kFractionBits) - FixedPointLog2(Next() | 1);
  return static_cast<int64_t>((absl::uint128(mean) * minus_log2 * kLn2) >> (2 * kFractionBits));
}

Random Random::Branch(std::string_view key) const {
  Random branch = Branch(key.size());
  for (const char byte : key) branch = branch.Branch(static_cast<unsigned char>(byte));
  return branch;
}

}  // namespace plugsched
