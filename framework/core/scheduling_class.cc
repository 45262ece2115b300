#include "framework/core/scheduling_class.h"

#include "framework/core/core.h"

namespace plugsched {

Time SchedulingClass::now() const { return core_.now(); }

CpuTable& SchedulingClass::cpus() const { return core_.cpus_; }

Instance& SchedulingClass::plugin() const { return *core_.plugin_; }

void SchedulingClass::TakeCpu(Cpu cpu) { core_.TakeCpu(cpu); }

bool SchedulingClass::Run(Task& task, Cpu cpu) { return core_.RunFromClass(task, cpu); }

void SchedulingClass::Requeue(Task& task, QueueEnd end) { core_.Requeue(task, end); }

uint64_t SchedulingClass::SetTimer(Time due, uint32_t key) {
  return core_.SetClassTimer(due, position_, key);
}

}  // namespace plugsched
