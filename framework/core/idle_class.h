// The idle class, which runs behind the plugin.
#pragma once

#include "framework/core/class_queue.h"
#include "framework/core/time_sliced_class.h"

namespace plugsched {

// Runs the tasks with the idle policy, unless the plugin has a class of its own for them. They take
// turns on the CPUs that nothing else wants.
class IdleClass final : public TimeSlicedClass {
 public:
  using TimeSlicedClass::TimeSlicedClass;

  bool Claims(Policy policy, int realtime_priority) const override;
  int PriorityOf(const Task& task) const override;
  void Enqueue(Task& task, QueueEnd end) override { waiting_.Push(task, 0, end); }
  void Dequeue(Task& task) override { waiting_.Remove(task); }
  void OnAffinityChanged(Task& task) override { waiting_.OnAffinityChanged(task); }
  void Place() override;

 private:
  ClassQueue waiting_;
};

}  // namespace plugsched
