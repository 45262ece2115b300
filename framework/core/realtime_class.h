// The real-time class, which runs ahead of the plugin.
#pragma once

#include "framework/core/class_queue.h"
#include "framework/core/time_sliced_class.h"
#include "plugsched/sdk/queue.h"

namespace plugsched {

// Runs the FIFO and round-robin tasks, and any task that inherits a priority from them. The whole
// machine has one queue, so no task waits while a CPU that it may use runs lower-priority work.
// The exception is a task that last ran on a CPU from which the real-time limit now bars it. That
// task is throttled, since a hog that moved on to another CPU would never be limited.
class RealtimeClass final : public TimeSlicedClass {
 public:
  using TimeSlicedClass::TimeSlicedClass;

  bool Claims(Policy policy, int realtime_priority) const override;
  bool KeepsPlace(const Task& task, Policy policy) const override;
  QueueEnd EndAfterChange(const Task& task, int old_realtime_priority) const override;
  int PriorityOf(const Task& task) const override;
  void Enqueue(Task& task, QueueEnd end) override;
  void Dequeue(Task& task) override;
  void OnAffinityChanged(Task& task) override;
  void Place() override;

 private:
  void StopWaiting(Task& task);
  void ApplyLimit();
  int RankOf(const Task* task) const;
  int RankOn(Cpu cpu) const;
  Cpu PreferredCpu(const Task& task) const;
  Cpu CpuFor(const Task& task) const;
  void Dispatch(Task& task, Cpu cpu);

  ClassQueue eligible_;  // the waiting tasks that are not throttled

  // Every waiting task. Only the first `unreviewed_` can have joined, or changed their affinity,
  // since ApplyLimit last ran. At that time the limit barred the CPUs in `barred_`.
  sdk::Queue<Task> waiting_;
  int64_t unreviewed_ = 0;
  CpuSet barred_{cpus().size()};
};

}  // namespace plugsched
