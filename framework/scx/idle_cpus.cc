#include "framework/scx/idle_cpus.h"

#include <algorithm>

#include "framework/scx/cpu_groups.h"

namespace plugsched::scx {

IdleCpus::IdleCpus(bpf::Memory& memory, const ps_services& services)
    : services_(services),
      all_cpus_(NewKernelCpumask(memory, services.cpu_count)),
      machine_{sdk::CpuSet::All(services.cpu_count), {0, services.cpu_count}},
      last_results_(services.cpu_count) {
  const int count = services.cpu_count;
  const std::span<const ps_cpu* const> cpus(services.cpus, count);
  for (const std::vector<Cpu>& core : GroupedBy(&ps_cpu::core, cpus)) {
    std::vector<CorePart>& parts = cores_.emplace_back();
    for (const size_t cpu : core) {
      if (parts.empty() || parts.back().word != cpu / 64) parts.push_back({cpu / 64});
      parts.back().bits |= uint64_t{1} << cpu % 64;
    }
  }
  for (const auto& [level, scopes] :
       {std::pair(&ps_cpu::cache, &caches_), {&ps_cpu::node, &nodes_}}) {
    for (const std::vector<Cpu>& group : GroupedBy(level, cpus)) {
      Scope& scope = scopes->emplace_back(Scope{sdk::CpuSet(count)});
      for (const Cpu cpu : group) scope.cpus.Add(cpu);
      if (!group.empty()) scope.range = {group.front(), group.back() + 1};
    }
  }
  while (masks_.size() < 1 + nodes_.size())
    masks_.push_back({NewKernelCpumask(memory, count), NewKernelCpumask(memory, count)});
  for (Cpu cpu = 0; cpu < count; ++cpu) {
    all_cpus_.Assign(cpu, true);
    SetIdle(cpu, true);
  }
}

// Makes an idle CPU busy, or a busy CPU idle.
[[gnu::flatten, gnu::noinline]] void IdleCpus::Flip(Cpu cpu) {
  const ps_cpu& place = TopologyOf(cpu);
  const std::vector<CorePart>& core = cores_[place.core];
  const auto flip_in = [&](const Masks& tracked) {
    tracked.cpus.words[cpu >> 6] ^= uint64_t{1} << (cpu & 63);
    uint64_t busy = 0;
    for (const auto [word, bits] : core) busy |= bits & ~tracked.cpus.words[word];
    for (const auto [word, bits] : core) {
      uint64_t& cores = tracked.cores.words[word];
      cores = busy == 0 ? cores | bits : cores & ~bits;
    }
  };
  flip_in(masks());
  flip_in(masks(place.node));
}

bool IdleCpus::Claim(Cpu cpu) {
  if (!masks().cpus.Contains(cpu)) return false;
  Flip(cpu);
  return true;
}

Cpu IdleCpus::ClaimWithin(Cpu caller, CpuSpan allowed, const Scope& scope, bool needs_whole_core) {
  const Cpumask& idle = needs_whole_core ? masks().cores : masks().cpus;
  const Cpu cpu = DistributeWithin(scope.range, caller, idle.span(), allowed, scope.cpus.span());
  if (cpu != kNoCpu) Flip(cpu);
  return cpu;
}

Cpu IdleCpus::Pick(Cpu caller, CpuSpan allowed, int node, uint64_t flags) {
  const int nodes_to_try = node == kAnyNode || (flags & kPickIdleInNode) != 0 ? 1 : node_count();
  for (int tried = 0; tried < nodes_to_try; ++tried) {
    const Scope& scope = ScopeOfNode(node == kAnyNode ? node : (node + tried) % node_count());
    Cpu cpu = ClaimWithin(caller, allowed, scope, /*needs_whole_core=*/true);
    if (cpu == kNoCpu && (flags & kPickIdleCore) == 0)
      cpu = ClaimWithin(caller, allowed, scope, /*needs_whole_core=*/false);
    if (cpu != kNoCpu) return cpu;
  }
  return kNoCpu;
}

// Tries the task's previous CPU, and then the others. Later kernels try the nearer ones first.
[[gnu::flatten, gnu::noinline]] Cpu IdleCpus::ClaimNear(const Wakeup& wakeup, KernelVersion version,
                                                        bool needs_whole_core) {
  const Cpumask& idle = needs_whole_core ? masks().cores : masks().cpus;
  const Cpu previous = wakeup.previous;
  if (idle.Contains(previous) && wakeup.allowed.Contains(previous) && Claim(previous))
    return previous;
  // A busy machine often has no idle core at all.
  if (FirstInAll(idle.span()) == kNoCpu) return kNoCpu;
  const auto claim_within = [&](const Scope& scope) {
    return ClaimWithin(wakeup.caller, wakeup.allowed, scope, needs_whole_core);
  };
  if (version == KernelVersion::kLater) {
    const ps_cpu& place = TopologyOf(previous);
    for (const Scope* scope : {&caches_[place.cache], &nodes_[place.node]}) {
      if (const Cpu cpu = claim_within(*scope); cpu != kNoCpu) return cpu;
    }
  }
  return (wakeup.flags & kPickIdleInNode) != 0 ? kNoCpu : claim_within(machine_);
}

[[gnu::noinline]] Cpu IdleCpus::Select(const Wakeup& wakeup, KernelVersion version) {
  const auto [allowed, previous, caller, is_sync, caller_has_room, flags] = wakeup;
  if (is_sync && version == KernelVersion::kLater && allowed.Contains(previous) &&
      TopologyOf(previous).cache == TopologyOf(caller).cache && Claim(previous))
    return previous;
  if (is_sync && caller_has_room && allowed.Contains(caller)) return caller;
  const Cpu cpu = ClaimNear(wakeup, version, /*needs_whole_core=*/true);
  if (cpu != kNoCpu || (flags & kPickIdleCore) != 0) return cpu;
  return ClaimNear(wakeup, version, /*needs_whole_core=*/false);
}

}  // namespace plugsched::scx
