// Every CPU's load and best priority, kept in the form in which searches read them: by position,
// and as totals for each group of the topology.
#pragma once

#include <cstdint>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/priorities.h"
#include "schedulers/ule/candidates.h"
#include "schedulers/ule/topology.h"

namespace plugsched::ule {

// Searches scale loads, to leave room for noise and bonuses of less than one thread.
inline constexpr int kThreadWeight = 256;

class Loads {
 public:
  Loads(const sdk::Services& services, Topology& topology)
      : cpus_(services.cpu_count()),
        bests_(services.cpu_count() + Candidates::kOverrun, freebsd::kIdleThreadPriority),
        scaled_loads_(services.cpu_count()) {
    for (int position = 0; position < services.cpu_count(); ++position) {
      const sdk::Cpu cpu = topology.CpuAt(position);
      cpus_[cpu] = {
          .info = &services.cpu_info(cpu), .leaf = &topology.LeafOf(cpu), .position = position};
    }
  }

  // A head count of the running and queued threads, real-time ones included.
  int Load(sdk::Cpu cpu) const { return cpus_[cpu].threads + cpus_[cpu].info->realtime_tasks; }

  // Adds to the CPU's runnable threads and to its queued threads.
  void Count(sdk::Cpu cpu, int threads, int queued) {
    cpus_[cpu].threads += threads;
    AddToTotals(cpus_[cpu], threads, queued);
  }

  // An estimate of the best priority on the CPU, running or queued.
  int Best(sdk::Cpu cpu) const { return bests_[cpus_[cpu].position]; }
  void SetBest(sdk::Cpu cpu, int priority) {
    bests_[cpus_[cpu].position] = static_cast<uint16_t>(priority);
  }

  // ---- For searches ----

  int PositionOf(sdk::Cpu cpu) const { return cpus_[cpu].position; }
  const uint16_t* best_by_position() const { return bests_.data(); }
  const int* scaled_load_by_position() const { return scaled_loads_.data(); }

  // The plugin is not told when a real-time task wakes or sleeps. Once any task has had such a
  // policy, a search must therefore poll the CPUs of its group before it reads their loads.
  void NotePolicy(uint32_t policy) {
    if (policy != PS_POLICY_NORMAL && policy != PS_POLICY_BATCH && policy != PS_POLICY_IDLE) {
      has_seen_realtime_ = true;
    }
  }
  void Refresh(const Group& group) {
    if (has_seen_realtime_) PollRealtime(group);
  }

 private:
  struct PerCpu {
    const ps_cpu* info = nullptr;
    Group* leaf = nullptr;
    int position = 0;
    int threads = 0;
    int realtime_tasks = 0;  // at the last poll
  };

  void AddToTotals(const PerCpu& cpu, int load, int queued) {
    scaled_loads_[cpu.position] += load * kThreadWeight;
    Group* group = cpu.leaf;
    do {
      group->load += load;
      group->queued += queued;
      group = group->parent;
    } while (group != nullptr);
  }

  [[gnu::noinline]] void PollRealtime(const Group& group) {
    for (const sdk::Cpu id : group.cpus) {
      PerCpu& cpu = cpus_[id];
      const int added = cpu.info->realtime_tasks - cpu.realtime_tasks;
      if (added == 0) continue;
      cpu.realtime_tasks += added;
      AddToTotals(cpu, added, 0);
    }
  }

  std::vector<PerCpu> cpus_;
  std::vector<uint16_t> bests_;
  std::vector<int> scaled_loads_;
  bool has_seen_realtime_ = false;
};

}  // namespace plugsched::ule
