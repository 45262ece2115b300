#include "schedulers/ule/topology.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>

namespace plugsched::ule {
namespace {

struct Level {
  int32_t ps_cpu::* id;
  int cache_level;
  bool smt;
};

constexpr std::array kLevels{Level{&ps_cpu::node, kNoSharedCache, false},
                             Level{&ps_cpu::cache, kLastCacheLevel, false},
                             Level{&ps_cpu::core, kCoreCacheLevel, true}};

}  // namespace

Topology::Topology(const sdk::Services& services) : groups_(1), leaves_(services.cpu_count()) {
  Group& machine = groups_.front();
  for (sdk::Cpu cpu = services.cpu_count() - 1; cpu >= 0; --cpu) machine.cpus.push_back(cpu);
  Divide(machine, services, 0);
}

void Topology::Divide(Group& group, const sdk::Services& services, size_t level) {
  for (const sdk::Cpu cpu : group.cpus) leaves_[cpu] = &group;
  if (level == kLevels.size()) return;
  const auto [id, cache_level, smt] = kLevels[level];
  std::map<int32_t, std::vector<sdk::Cpu>> parts;
  for (const sdk::Cpu cpu : group.cpus) parts[services.cpu_info(cpu).*id].push_back(cpu);
  if (parts.size() == group.cpus.size()) return;

  for (const auto& [part_id, cpus] : parts) {
    Group* part = &group;
    if (parts.size() > 1) {
      part = &groups_.emplace_back(Group{.parent = &group, .cpus = cpus});
      group.children.push_back(part);
    }
    part->cache_level = cache_level;
    part->smt = smt && cpus.size() > 1;
    Divide(*part, services, level + 1);
  }
  std::ranges::sort(group.children, std::greater(),
                    [](const Group* child) { return child->cpus.front(); });
}

}  // namespace plugsched::ule
