#include "schedulers/linux26/domains.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace plugsched::linux26 {
namespace {

// Each hardware thread after the first adds this much to the power of a core.
constexpr int64_t kExtraThreadPercent = 10;

constexpr std::array<Rules, kTiers> kRules{{
    // Tier::kSiblings
    {.shortest_interval_ms = 1,
     .longest_interval_ms = 2,
     .busy_factor = 8,
     .threshold_percent = 110,
     .cache_warm_ns = 0,
     .patience = 0,
     .balance_index = {0, 0, 1},
     .wake_index = 0,
     .fork_exec_index = 0,
     .balances_when_newly_idle = true,
     .wakes_affine = true},
    // Tier::kProcessors
    {.shortest_interval_ms = 1,
     .longest_interval_ms = 4,
     .busy_factor = 64,
     .threshold_percent = 125,
     .cache_warm_ns = 2500 * sdk::kMicrosecond,
     .patience = 1,
     .balance_index = {2, 1, 2},
     .wake_index = 1,
     .fork_exec_index = 1,
     .balances_when_newly_idle = true,
     .wakes_affine = true},
    // Tier::kNodes
    {.shortest_interval_ms = 8,
     .longest_interval_ms = 32,
     .busy_factor = 32,
     .threshold_percent = 125,
     .cache_warm_ns = 10 * sdk::kMillisecond,
     .patience = 1,
     .balance_index = {3, 1, 2},
     .wake_index = 1,
     .fork_exec_index = 0,
     .balances_at_fork = true,
     .wakes_to_balance = true},
}};

// Adds to the last of `groups` the CPU that follows it in the order.
void Extend(std::vector<Group>& groups) {
  std::span<const Cpu>& cpus = groups.back().cpus;
  cpus = {cpus.data(), cpus.size() + 1};
}

}  // namespace

Domains::Domains(const sdk::Services& services)
    : order_(services.cpu_count()), places_(services.cpu_count()) {
  FormGroups(services);
  for (const Group& core : cores_) {
    const auto first = core.cpus.data() - order_.data();
    AddDomain(Tier::kSiblings, std::span(threads_).subspan(first, core.cpus.size()));
  }
  for (const Group& node : nodes_) {
    const int first = CoreOf(node.cpus.front());
    const int count = CoreOf(node.cpus.back()) + 1 - first;
    AddDomain(Tier::kProcessors, cores().subspan(first, count));
  }
  AddDomain(Tier::kNodes, nodes_);
}

void Domains::FormGroups(const sdk::Services& services) {
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {}, [&](Cpu cpu) {
    return std::tuple(services.cpu_info(cpu).node, services.cpu_info(cpu).core, cpu);
  });

  const ps_cpu* previous = nullptr;
  for (const Cpu& cpu : order_) {
    const ps_cpu& info = services.cpu_info(cpu);
    const bool new_node = previous == nullptr || info.node != previous->node;
    const bool new_core = new_node || info.core != previous->core;
    const std::span<const Cpu> alone(&cpu, 1);
    threads_.push_back({alone, kTaskLoad});
    new_core ? cores_.push_back({alone}) : Extend(cores_);
    new_node ? nodes_.push_back({alone}) : Extend(nodes_);
    places_[cpu].core = static_cast<int>(cores_.size()) - 1;
    places_[cpu].node = static_cast<int>(nodes_.size()) - 1;
    previous = &info;
  }

  for (Group& core : cores_) {
    core.power = kTaskLoad + kTaskLoad * (std::ssize(core.cpus) - 1) * kExtraThreadPercent / 100;
    nodes_[places_[core.cpus.front()].node].power += core.power;
    for (const Cpu cpu : core.cpus) places_[cpu].siblings = core.cpus;
  }
}

void Domains::AddDomain(Tier tier, std::span<const Group> groups) {
  if (groups.size() < 2) return;
  for (int index = 0; index < std::ssize(groups); ++index) {
    for (const Cpu cpu : groups[index].cpus) {
      Place& place = places_[cpu];
      place.chain[place.depth++] = {tier, &kRules[static_cast<int>(tier)], groups, index};
    }
  }
}

const Domain& Domains::Joining(Cpu cpu, Cpu other) const {
  const Place& place = places_[cpu];
  const Tier tier = place.core == places_[other].core   ? Tier::kSiblings
                    : place.node == places_[other].node ? Tier::kProcessors
                                                        : Tier::kNodes;
  return *std::ranges::find(Of(cpu), tier, &Domain::tier);
}

}  // namespace plugsched::linux26
