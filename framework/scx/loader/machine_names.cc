#include "framework/scx/loader/machine_names.h"

#include <algorithm>
#include <functional>

#include "framework/scx/cpu_groups.h"

namespace plugsched::scx {
namespace {

void AddOrderedPairs(const std::vector<Cpu>& cpus, std::vector<Round>& rounds) {
  for (const Cpu first : cpus) {
    for (const Cpu second : cpus) {
      if (first != second) rounds.push_back({first, second});
    }
  }
}

}  // namespace

MachineNames::MachineNames(std::span<const ps_cpu* const> cpus, int hz)
    : cpus_(cpus),
      hz_(hz),
      singles_(GroupedBy(&ps_cpu::id, cpus)),
      cores_(GroupedBy(&ps_cpu::core, cpus)),
      caches_(GroupedBy(&ps_cpu::cache, cpus)),
      nodes_(GroupedBy(&ps_cpu::node, cpus)),
      ranks_(cpus.size()) {
  for (const ps_cpu* cpu : cpus) {
    by_capacity_.push_back(cpu->id);
    total_capacity_ += cpu->capacity;
  }
  std::ranges::stable_sort(by_capacity_, std::greater(),
                           [&](Cpu cpu) { return cpus[cpu]->capacity; });
  for (int64_t rank = 0; rank < std::ssize(cpus); ++rank) ranks_[by_capacity_[rank]] = rank;
}

const std::vector<std::vector<Cpu>>& MachineNames::GroupsOf(Level level) const {
  if (level == &ps_cpu::node) return nodes_;
  if (level == &ps_cpu::cache) return caches_;
  return level == &ps_cpu::core ? cores_ : singles_;
}

std::vector<Round> MachineNames::FirstCpusOf(Level level) const {
  std::vector<Round> rounds;
  for (const std::vector<Cpu>& group : GroupsOf(level)) rounds.push_back({group.front()});
  return rounds;
}

std::vector<Round> MachineNames::RoundsOf(Repeat repeat) const {
  std::vector<Round> pairs;
  switch (repeat) {
    case Repeat::kOnce: return {Round()};
    case Repeat::kCpu: return FirstCpusOf(&ps_cpu::id);
    case Repeat::kCore: return FirstCpusOf(&ps_cpu::core);
    case Repeat::kLlc: return FirstCpusOf(&ps_cpu::cache);
    case Repeat::kNode: return FirstCpusOf(&ps_cpu::node);
    case Repeat::kSibling:
      for (const std::vector<Cpu>& core : cores_) AddOrderedPairs(core, pairs);
      break;
    case Repeat::kLlcPair: {
      std::vector<Cpu> first_cpus;
      first_cpus.reserve(caches_.size());
      for (const std::vector<Cpu>& cache : caches_) first_cpus.push_back(cache.front());
      AddOrderedPairs(first_cpus, pairs);
    }
  }
  return pairs;
}

std::optional<int64_t> MachineNames::ValueOf(std::string_view name, const Round& round) const {
  if (name == "cpus") return cpus_.size();
  if (name == "cores") return cores_.size();
  if (name == "llcs") return caches_.size();
  if (name == "nodes") return nodes_.size();
  if (name == "smt") return cores_.size() < cpus_.size() ? 1 : 0;
  if (name == "hz") return hz_;
  if (name == "max_capacity") return cpus_[by_capacity_.front()]->capacity;
  if (name == "min_capacity") return cpus_[by_capacity_.back()]->capacity;
  if (name == "total_capacity") return total_capacity_;
  return round.cpu != kNoCpu ? ValueForCpu(name, round) : std::nullopt;
}

std::optional<int64_t> MachineNames::ValueForCpu(std::string_view name, const Round& round) const {
  const ps_cpu& cpu = *cpus_[round.cpu];
  const std::vector<Cpu>& core = cores_[cpu.core];
  const int64_t thread = std::ranges::find(core, cpu.id) - core.begin();
  if (name == "index") return round.index;
  if (name == "cpu") return cpu.id;
  if (name == "core") return cpu.core;
  if (name == "llc") return cpu.cache;
  if (name == "node") return cpu.node;
  if (name == "capacity") return cpu.capacity;
  if (name == "rank") return ranks_[cpu.id];
  if (name == "thread") return thread;
  if (name == "llc_cpus") return caches_[cpu.cache].size();
  if (name == "node_cpus") return nodes_[cpu.node].size();
  if (name == "sibling")
    return round.other != kNoCpu ? round.other : core[(thread + 1) % core.size()];
  if (round.other == kNoCpu) return std::nullopt;
  if (name == "other_llc") return cpus_[round.other]->cache;
  if (name == "other_node") return cpus_[round.other]->node;
  return std::nullopt;
}

}  // namespace plugsched::scx
