#include "schedulers/ule/topology.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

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

Topology::Topology(const sdk::Services& services)
    : leaves_(services.cpu_count()), caches_(services.cpu_count()), cpu_at_(services.cpu_count()) {
  for (sdk::Cpu cpu = services.cpu_count() - 1; cpu >= 0; --cpu) root_.cpus.push_back(cpu);
  Divide(root_, services, 0);
  for (const sdk::Cpu cpu : root_.cpus) {
    for (const Group* group = leaves_[cpu]; group != &root_; group = group->parent) {
      if (group->cache_level == kLastCacheLevel && group->cpus.size() > 1) caches_[cpu] = group;
    }
  }
}

void Topology::Divide(Group& group, const sdk::Services& services, size_t level) {
  group.end = group.begin;
  for (const sdk::Cpu cpu : group.cpus) {
    leaves_[cpu] = &group;
    cpu_at_[group.end++] = cpu;
  }
  if (level == kLevels.size()) return;
  const auto [id, cache_level, smt] = kLevels[level];
  // Each part is met first at its highest CPU, so the parts come out in the order of a search.
  std::vector<Group> parts;
  std::map<int32_t, size_t> index_of_id;
  for (const sdk::Cpu cpu : group.cpus) {
    const auto [entry, is_new] = index_of_id.emplace(services.cpu_info(cpu).*id, parts.size());
    if (is_new) parts.push_back({.parent = &group});
    parts[entry->second].cpus.push_back(cpu);
  }
  if (parts.size() == group.cpus.size()) return;

  if (parts.size() > 1) group.children = std::move(parts);
  int64_t position = group.begin;
  for (Group& part : group.is_leaf() ? std::span(&group, 1) : std::span(group.children)) {
    part.begin = position;
    part.cache_level = cache_level;
    part.smt = smt && part.cpus.size() > 1;
    Divide(part, services, level + 1);
    position = part.end;
  }
  group.has_only_leaves = std::ranges::all_of(group.children, &Group::is_leaf);
}

}  // namespace plugsched::ule
