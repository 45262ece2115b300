// The kernel's tracking of idle CPUs, and its default choice of a CPU for a task that wakes.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/scx/constants.h"
#include "framework/scx/cpumask.h"
#include "plugsched/abi.h"

namespace plugsched::scx {

inline constexpr int kAnyNode = -1;

// To claim a CPU is to clear its idle bit, so that the next search passes it over.
class IdleCpus {
 public:
  struct Masks {
    Cpumask cpus;
    Cpumask cores;  // the CPUs whose SMT siblings are all idle too
  };

  struct Wakeup {
    CpuSpan allowed;
    Cpu previous;
    Cpu caller;
    bool is_sync;          // the waker is about to sleep
    bool caller_has_room;  // the waker is not exiting, and no task waits in its CPU's local queue
    uint64_t flags;        // kPickIdleCore and kPickIdleInNode
  };

  // Every CPU starts idle.
  IdleCpus(bpf::Memory& memory, const ps_services& services);

  const Masks& masks(int node = kAnyNode) const { return masks_[node + 1]; }
  const Cpumask& all_cpus() const { return all_cpus_; }
  int node_count() const { return static_cast<int>(nodes_.size()); }
  CpuSpan CpusOfNode(int node) const { return ScopeOfNode(node).cpus.span(); }
  CpuSpan CpusOfCache(int cache) const { return caches_[cache].cpus.span(); }

  void SetIdle(Cpu cpu, bool idle) {
    if (masks().cpus.Contains(cpu) != idle) Flip(cpu);
  }
  // Returns whether the CPU was idle.
  bool Claim(Cpu cpu);

  // These claim a CPU and return it, or return kNoCpu. Pick tries `node` before the other nodes.
  // Select is only for a machine that has an idle CPU.
  Cpu Pick(Cpu caller, CpuSpan allowed, int node, uint64_t flags);
  Cpu Select(const Wakeup& wakeup, KernelVersion version);

  // Returns a CPU that is in all the masks, or kNoCpu. To spread the load, each search begins after
  // the calling CPU's last result.
  template <class... Spans>
  Cpu Distribute(Cpu caller, Spans... spans) {
    return DistributeWithin(machine_.range, caller, spans...);
  }

 private:
  // The CPUs of a cache, a node or the machine. A search need not look outside their range.
  struct Scope {
    sdk::CpuSet cpus;
    CpuRange range;
  };

  // The CPUs of one core that lie in one word of a mask.
  struct CorePart {
    size_t word = 0;
    uint64_t bits = 0;
  };

  template <class... Spans>
  Cpu DistributeWithin(CpuRange range, Cpu caller, Spans... spans) {
    Cpu& last = last_results_[caller];
    const Cpu lowest = FirstInRange(range, spans...);
    if (lowest == kNoCpu) return kNoCpu;
    const Cpu next = lowest > last ? lowest : FirstInRange({last + 1, range.end}, spans...);
    return last = next != kNoCpu ? next : lowest;
  }

  const ps_cpu& TopologyOf(Cpu cpu) const { return *services_.cpus[cpu]; }
  const Scope& ScopeOfNode(int node) const { return node == kAnyNode ? machine_ : nodes_[node]; }
  void Flip(Cpu cpu);
  Cpu ClaimWithin(Cpu caller, CpuSpan allowed, const Scope& scope, bool needs_whole_core);
  Cpu ClaimNear(const Wakeup& wakeup, KernelVersion version, bool needs_whole_core);

  const ps_services& services_;
  Cpumask all_cpus_;
  std::vector<Masks> masks_;  // for the machine, and then for each node
  std::vector<std::vector<CorePart>> cores_;
  std::vector<Scope> caches_;
  std::vector<Scope> nodes_;
  Scope machine_;
  std::vector<Cpu> last_results_;  // by calling CPU
};

}  // namespace plugsched::scx
