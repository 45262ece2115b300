#include "framework/core/scheduling_class.h"

#include <utility>

#include "framework/core/core.h"

namespace plugsched {

Time SchedulingClass::now() const { return core_.now(); }

CpuTable& SchedulingClass::cpus() const { return core_.cpus_; }

Instance& SchedulingClass::plugin() const { return *core_.plugin_; }

const TaskTable& SchedulingClass::tasks() const { return core_.tasks_; }

const RealtimeLimit* SchedulingClass::realtime_limit() const { return core_.realtime_limit_.get(); }

bool SchedulingClass::Preempt(Task& task, Cpu cpu) {
  --cpus()[std::exchange(task.view.cpu, cpu)].view.realtime_tasks;
  ++cpus()[cpu].view.realtime_tasks;
  core_.TakeCpu(cpu);
  return Run(task, cpu);
}

bool SchedulingClass::Run(Task& task, Cpu cpu) { return core_.RunFromClass(task, cpu); }

void SchedulingClass::Requeue(Task& task, QueueEnd end) { core_.Requeue(task, end); }

void SchedulingClass::MarkThrottled(Task& task, int64_t cause, std::string_view reason) {
  core_.MarkThrottled(task, cause, reason);
}

void SchedulingClass::MarkUnthrottled(Task& task) { core_.MarkUnthrottled(task); }

void SchedulingClass::RequestPlacement() { core_.placement_due_ = true; }

void SchedulingClass::WantTick() { core_.WantChargeTick(); }

uint64_t SchedulingClass::SetTimer(Time due, uint32_t key) {
  return core_.SetClassTimer(due, position_, key);
}

}  // namespace plugsched
