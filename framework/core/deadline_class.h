// The deadline class, which runs ahead of the real-time class.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/core/class_queue.h"
#include "framework/core/scheduling_class.h"

namespace plugsched {

// Runs deadline tasks, and any task that holds a lock for which one waits, as Linux's
// SCHED_DEADLINE does. The tasks with the earliest deadlines run (global EDF). A task that has used
// up its budget is throttled until its next period, even if a CPU is idle.
class DeadlineClass final : public SchedulingClass {
 public:
  // With `exact_budgets`, a timer ends each budget. Without it, a task overruns until the next
  // tick.
  DeadlineClass(Core& core, bool exact_budgets);

  bool Claims(Policy policy, int realtime_priority) const override;
  bool KeepsPlace(const Task& task, Policy policy) const override;
  int PriorityOf(const Task& task) const override;
  void OnJoin(Task& task) override;
  void OnLeave(Task& task) override;
  void OnLendersChanged(Task& task) override;
  void Enqueue(Task& task, QueueEnd end) override;
  void Dequeue(Task& task) override;
  void OnAffinityChanged(Task& task) override { waiting_.OnAffinityChanged(task); }
  void Yield(Task& task) override;
  void Place() override;
  void OnStop(Task& task) override;
  bool OnTick() override;
  void OnTimer(uint32_t key, uint64_t serial) override;

 private:
  static void ChooseReservation(Task& task);
  void Charge(Task& task) const;
  void StopIfExhausted(Cpu cpu);
  void ThrottleOrReplenish(Task& task);
  void Replenish(Task& task);
  Time DeadlineOn(Cpu cpu) const;
  Cpu CpuFor(const Task& task) const;
  void Dispatch(Task& task, Cpu cpu);

  const bool exact_budgets_;
  ClassQueue waiting_;
  CpuSet running_;                       // the CPUs that run a task of this class
  std::vector<uint64_t> budget_timers_;  // for each CPU, with exact_budgets_
};

}  // namespace plugsched
