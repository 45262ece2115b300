#include "framework/model/machine.h"

#include <algorithm>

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

}  // namespace plugsched
