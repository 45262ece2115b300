#include "framework/trace/gauges.h"

#include <algorithm>

namespace plugsched {

using std::chrono::microseconds;

constexpr Duration kJitter = microseconds(40);  // of a tick

void Crowding::SetCpus(int cpus, Time now) {
  room_ = Room(now);
  changed_ = now;
  cpus_.resize(cpus);
}

Duration Crowding::Room(Time now) const {
  return kept_ < std::ssize(cpus_) ? room_ + (now - changed_) : room_;
}

Duration Crowding::RoomElsewhere(Cpu cpu, Time now) const {
  const Processor& own = cpus_[cpu];
  return own.room_elsewhere +
         (own.tenant == Tenant::kKept ? Room(now) - own.room_at_change : Duration(0));
}

void Crowding::Update(Cpu cpu, Time now) {
  Processor& own = cpus_[cpu];
  if (own.tenant == Tenant::kDropped && own.waiters > 0) lost_ += now - own.changed;
  own.room_elsewhere = RoomElsewhere(cpu, now);
  own.room_at_change = room_ = Room(now);
  own.changed = changed_ = now;
}

void Crowding::SetTenant(Cpu cpu, Tenant tenant, Time now) {
  Update(cpu, now);
  kept_ += (tenant == Tenant::kKept ? 1 : 0) - (cpus_[cpu].tenant == Tenant::kKept ? 1 : 0);
  cpus_[cpu].tenant = tenant;
}

void Crowding::AddWaiters(Cpu cpu, int change, Time now) {
  Update(cpu, now);
  cpus_[cpu].waiters += change;
}

void TickFinder::AddPreemption(Cpu cpu, Time time) {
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

// Some gaps fit any rate by chance. A rate also fits the gaps of those that divide it, so the
// slowest that fits nearly as many as the best is taken.
std::optional<int> TickFinder::Rate() const {
  constexpr int64_t kFewestFits = 20;
  std::array<int64_t, kRates.size()> beyond_chance{};
  for (size_t i = 0; i < kRates.size(); ++i) {
    const int64_t chance = gaps_ * 2 * kJitter * kRates[i] / std::chrono::seconds(1);
    beyond_chance[i] = fits_[i] > 2 * chance ? fits_[i] - chance : 0;
  }
  const int64_t best = std::ranges::max(beyond_chance);
  for (size_t i = 0; i < kRates.size() && best >= kFewestFits; ++i) {
    if (3 * beyond_chance[i] >= 2 * best) return kRates[i];
  }
  return std::nullopt;
}

}  // namespace plugsched
