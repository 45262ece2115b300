// The interface through which the balancer and the SMT rules call the scheduler that owns the tasks
// and their run queues.
#pragma once

#include <cstdint>

#include "schedulers/linux26/task.h"

namespace plugsched::linux26 {

struct Slice {
  int64_t left_ticks;
  int64_t full_ticks;
};

class Owner {
 public:
  virtual ~Owner() = default;

  virtual const Task* RunningOn(Cpu cpu) const = 0;
  virtual Slice SliceOf(const Task& task) const = 0;

  // Moves a queued task, which keeps its priority, its slice and its kind of set.
  virtual void Migrate(Task& task, Cpu destination) = 0;

  // Whether earlier failures let a CPU that has just run out of work take a cache-warm task.
  virtual bool NewlyIdleCpuTakesWarmTasks() const { return true; }
};

}  // namespace plugsched::linux26
