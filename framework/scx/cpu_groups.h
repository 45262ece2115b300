// Groups a machine's CPUs by core, cache or node.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "framework/scx/cpumask.h"
#include "plugsched/abi.h"

namespace plugsched::scx {

// Gives the CPUs, in rising order, that have each value of the member `level`.
inline std::vector<std::vector<Cpu>> GroupedBy(int32_t ps_cpu::* level,
                                               std::span<const ps_cpu* const> cpus) {
  std::vector<std::vector<Cpu>> groups;
  for (const ps_cpu* cpu : cpus) {
    groups.resize(std::max<size_t>(groups.size(), cpu->*level + 1));
    groups[cpu->*level].push_back(cpu->id);
  }
  return groups;
}

}  // namespace plugsched::scx
