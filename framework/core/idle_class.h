// The idle class, which runs behind the plugin.
#pragma once

#include "framework/core/time_sliced_class.h"
#include "plugsched/sdk/queue.h"

namespace plugsched {

// Runs the tasks with the idle policy, unless the plugin has a class of its own for them. They take
// turns on the CPUs that nothing else wants.
class IdleClass final : public TimeSlicedClass {
 public:
  using TimeSlicedClass::TimeSlicedClass;

  bool Claims(Policy policy, int realtime_priority) const override;
  int PriorityOf(const Task& task) const override;
  void Enqueue(Task& task, QueueEnd end) override;
  void Dequeue(Task& task) override;
  void Place() override;

 private:
  sdk::Queue<Task> waiting_;
};

}  // namespace plugsched
