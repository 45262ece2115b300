// Round-robin time slicing, which the real-time and idle classes share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "framework/core/scheduling_class.h"

namespace plugsched {

// A scheduling class that can limit a running task to a quantum. When the quantum ends, the task
// goes to the back of its queue. A task that stops early keeps what is left for its next run.
class TimeSlicedClass : public SchedulingClass {
 public:
  explicit TimeSlicedClass(Core& core) : SchedulingClass(core), quantum_timers_(cpus().size()) {}

  void OnStop(Task& task) override {
    if (std::exchange(quantum_timers_[task.view.cpu], 0) == 0) return;
    task.quantum_left -= std::max(Duration(0), now() - task.account.runs_from());
  }

  void OnTimer(uint32_t key, uint64_t serial) override {
    const auto cpu = static_cast<Cpu>(key);
    if (quantum_timers_[cpu] == serial) Requeue(*cpus()[cpu].current, QueueEnd::kBack);
  }

 protected:
  static constexpr Duration kDefaultQuantum = std::chrono::milliseconds(100);

  // The task has just been put on a CPU. It gets a new quantum only if its last one is used up.
  void StartQuantum(Task& task, Duration quantum) {
    if (task.quantum_left <= Duration(0)) task.quantum_left = quantum;
    const Cpu cpu = task.view.cpu;
    quantum_timers_[cpu] = SetTimer(task.account.runs_from() + task.quantum_left, cpu);
  }

 private:
  // For each CPU, the serial number of the timer that ends its task's quantum, or 0.
  std::vector<uint64_t> quantum_timers_;
};

}  // namespace plugsched
