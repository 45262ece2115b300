#include "framework/model/machine.h"

#include <algorithm>

#include "absl/numeric/int128.h"

namespace plugsched {

Topology Machine::Layout() const {
  int64_t fastest = 1;
  for (Cpu cpu = 0; cpu < cpus; ++cpu) fastest = std::max(fastest, SpeedOf(cpu));

  Topology topology;
  for (Cpu cpu = 0; cpu < cpus; ++cpu) {
    const auto capacity = static_cast<int>(SpeedOf(cpu) * PS_FULL_CAPACITY / fastest);
    topology.push_back({.core = cpu / cpus_per_core,
                        .cache = cpu / std::min(cpus_per_cache, cpus_per_node),
                        .node = cpu / cpus_per_node,
                        .capacity = std::max(1, capacity)});
  }
  return topology;
}

Duration TimeAtOtherSpeed(Duration work, int64_t speed) {
  const absl::int128 time = (absl::int128(work.count()) * kUnitSpeed + speed - 1) / speed;
  return Duration(static_cast<int64_t>(std::min<absl::int128>(time, kLongestRun.count() + 1)));
}

}  // namespace plugsched
