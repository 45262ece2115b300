// The choice of a CPU for a task that wakes, is forked or calls exec.
#pragma once

#include <cstdint>

#include "schedulers/fair/system.h"
#include "schedulers/fair/task.h"

namespace plugsched::fair {

struct WakeUp {
  Cpu here = kNoCpu;      // where it is being performed
  Task* waker = nullptr;  // none for an interrupt
  bool sync = false;      // the waker is expected to sleep next
};

// A quick choice: near the waker or near the task's last CPU, and then a free CPU under that cache.
Cpu CpuForWakeUp(const System& system, Task& task, const WakeUp& wake_up);

// A thorough choice, for a task with nothing in any cache: the least busy group at each level.
// An unseen parent is one that the host does not schedule. It counts as one more task on `here`.
Cpu CpuForForkOrExec(const System& system, const Task& task, Cpu here,
                     bool has_unseen_parent = false);

// `cpu` if the task may use it, or else an allowed CPU, on the same node if there is one.
Cpu NearestAllowedCpu(const System& system, const Task& task, Cpu cpu);

// The load that a CPU would bear if the task went to the waker's CPU.
struct Burden {
  int64_t load = 0;
  int64_t capacity = kFullScale;
};

// The comparison that settles a wake-up when the waker's CPU and the task's last are both busy.
bool IsLighterHere(Burden here, Burden previous, int margin_percent, bool sync);

// How many of a cache's CPUs a wake-up may examine. It falls to none at about 85% utilisation.
int ScanBudget(int cpus, int64_t mean_util, int margin_percent);

}  // namespace plugsched::fair
