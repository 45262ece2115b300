#include "framework/trace/tick_rate.h"

#include <algorithm>

namespace plugsched {

using std::chrono::microseconds;

constexpr Duration kJitter = microseconds(40);  // how early or late a tick may be

void TickRateEstimator::AddPreemption(Cpu cpu, Time time) {
  constexpr Duration kShortestGap = microseconds(900);
  constexpr Duration kLongestGap = microseconds(200'000);
  if (cpu >= std::ssize(last_)) last_.resize(cpu + 1);
  const Duration gap = time - last_[cpu];
  last_[cpu] = time;
  if (gap < kShortestGap || gap > kLongestGap) return;
  ++gaps_;
  for (size_t i = 0; i < kRates.size(); ++i) {
    const Duration tick = Duration(std::chrono::seconds(1)) / kRates[i];
    if ((gap + kJitter) % tick < 2 * kJitter) ++fits_[i];
  }
}

// Some gaps fit any rate by chance. A rate also fits all the gaps of a slower rate that divides it,
// so the answer is the slowest rate that fits nearly as many gaps as the best rate does.
std::optional<int> TickRateEstimator::Rate() const {
  constexpr int64_t kMinFits = 20;
  std::array<int64_t, kRates.size()> beyond_chance{};
  for (size_t i = 0; i < kRates.size(); ++i) {
    const int64_t chance = gaps_ * 2 * kJitter * kRates[i] / std::chrono::seconds(1);
    beyond_chance[i] = fits_[i] > 2 * chance ? fits_[i] - chance : 0;
  }
  const int64_t best = std::ranges::max(beyond_chance);
  for (size_t i = 0; i < kRates.size() && best >= kMinFits; ++i) {
    if (3 * beyond_chance[i] >= 2 * best) return kRates[i];
  }
  return std::nullopt;
}

}  // namespace plugsched
