// What each CPU is running, and whether it needs ticks or a pick.
#pragma once

#include <algorithm>
#include <vector>

#include "framework/core/account.h"
#include "framework/core/task_table.h"
#include "framework/model/machine.h"

namespace plugsched {

// The core's record of one CPU.
struct CpuState {
  ps_cpu view{};            // what the plugin sees
  Task* current = nullptr;  // the running task, whatever its class
  CpuAccount account;
  bool ticks_when_idle = false;

  // The task that last left this CPU, if it was still runnable, and when it left. If the task
  // returns in the same instant, that does not count as a context switch.
  TaskId paused = TaskId::kNone;
  Time paused_at{};
};

// Owns the CPUs' records. It also keeps sets of CPUs by state, so that the core need not scan them.
class CpuTable {
 public:
  explicit CpuTable(const Topology& topology)
      : size_(static_cast<int>(topology.size())),
        cpus_(size_),
        all_(CpuSet::All(size())),
        vacant_(all_),
        idle_(all_),
        ticking_(size()),
        picking_(size()) {
    for (Cpu cpu = 0; cpu < size(); ++cpu) {
      const CpuPlace& place = topology[cpu];
      cpus_[cpu].view = {sizeof(ps_cpu), cpu, place.core, place.cache, place.node, place.capacity};
      views_.push_back(&cpus_[cpu].view);
    }
  }

  int size() const { return size_; }
  CpuState& operator[](Cpu cpu) { return cpus_[cpu]; }
  const CpuState& operator[](Cpu cpu) const { return cpus_[cpu]; }
  const ps_cpu* const* views() const { return views_.data(); }

  CpuSpan all() const { return all_.span(); }
  CpuSpan vacant() const { return vacant_.span(); }  // running nothing at all
  CpuSpan idle() const { return idle_.span(); }  // running no task of the plugin's, and not taken
  CpuSpan ticking() const { return ticking_.span(); }
  CpuSpan picking() const { return picking_.span(); }

  void SetCurrent(Cpu cpu, Task* task) {
    CpuState& state = cpus_[cpu];
    state.current = task;
    const bool plugins = task != nullptr && task->task_class == TaskClass::kPlugin;
    state.view.current = plugins ? &task->view : nullptr;
    vacant_.Assign(cpu, task == nullptr);
    Reclassify(cpu, !plugins && state.view.taken == 0);
  }

  void SetTaken(Cpu cpu, bool taken) {
    cpus_[cpu].view.taken = taken ? 1 : 0;
    TakePick(cpu);
    Reclassify(cpu);
  }

  void SetTicksWhenIdle(Cpu cpu, bool enabled) {
    cpus_[cpu].ticks_when_idle = enabled;
    ticking_.Assign(cpu, enabled || !idle_.Contains(cpu));
  }

  void RequestPick(Cpu cpu, uint32_t reason) {
    ps_cpu& view = cpus_[cpu].view;
    if (view.taken != 0) return;
    view.pending_pick = std::max(view.pending_pick, reason);
    picking_.Add(cpu);
  }

  // Clears the CPU's request for a pick, and returns the request's reason.
  uint32_t TakePick(Cpu cpu) {
    picking_.Remove(cpu);
    return std::exchange(cpus_[cpu].view.pending_pick, 0);
  }

 private:
  void Reclassify(Cpu cpu) {
    const ps_cpu& view = cpus_[cpu].view;
    Reclassify(cpu, view.current == nullptr && view.taken == 0);
  }

  // A CPU that ticks when idle is in ticking_ already.
  void Reclassify(Cpu cpu, bool idle) {
    idle_.Assign(cpu, idle);
    if (!cpus_[cpu].ticks_when_idle) ticking_.Assign(cpu, !idle);
  }

  int size_;
  std::vector<CpuState> cpus_;
  std::vector<const ps_cpu*> views_;
  CpuSet all_;
  CpuSet vacant_;
  CpuSet idle_;
  CpuSet ticking_;
  CpuSet picking_;
};

}  // namespace plugsched
