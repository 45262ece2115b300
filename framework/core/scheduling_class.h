// The interface of the scheduling classes that the core runs itself, beside the plugin.
//
// In each instant the core asks the classes ahead of the plugin to place their tasks, then asks the
// plugin for its picks, and then asks the classes behind the plugin to fill the CPUs that are still
// empty. To add a class, derive from SchedulingClass and add a line to class_list.cc.
#pragma once

#include <cstdint>
#include <string_view>

#include "framework/core/cpu_table.h"
#include "framework/core/task_table.h"

namespace plugsched {

class Core;
class Instance;
class RealtimeLimit;

enum class QueueEnd : uint8_t { kFront, kBack };

// A scheduling class queues its own tasks, and chooses where and when they run. The core does the
// accounting, and tells the host and the plugin what has changed.
class SchedulingClass {
 public:
  explicit SchedulingClass(Core& core) : core_(core) {}
  SchedulingClass(const SchedulingClass&) = delete;
  SchedulingClass& operator=(const SchedulingClass&) = delete;
  virtual ~SchedulingClass() = default;

  TaskClass position() const { return position_; }

  // ---- Which tasks belong to the class ----

  // Whether the class runs tasks with this policy. `realtime_priority` may be an inherited one.
  virtual bool Claims(Policy policy, int realtime_priority) const = 0;

  // A task is changing to `policy`, but keeps its class and its real-time priority. Returns whether
  // the task also keeps its place on its CPU or in the queue.
  virtual bool KeepsPlace(const Task& /*task*/, Policy /*policy*/) const { return true; }

  // Where a runnable task is queued after a change of policy or priority has cost it its place.
  virtual QueueEnd EndAfterChange(const Task& /*task*/, int /*old_realtime_priority*/) const {
    return QueueEnd::kBack;
  }

  // The priority that top shows for the task.
  virtual int PriorityOf(const Task& task) const = 0;

  // The task has become the class's, or is about to stop being so. It is not queued, and may be
  // asleep. A task that loses its place by a change leaves and joins again.
  virtual void OnJoin(Task& /*task*/) {}
  virtual void OnLeave(Task& /*task*/) {}

  // The task's lenders have changed, or theirs have, but it keeps its class and its priority.
  virtual void OnLendersChanged(Task& /*task*/) {}

  // ---- Running the class's tasks ----

  // The task is runnable and on no CPU. The class may run it until the core calls Dequeue.
  virtual void Enqueue(Task& task, QueueEnd end) = 0;

  // The class must forget the task. If the task was running, OnStop has been called already.
  virtual void Dequeue(Task& task) = 0;

  // The task, in any state, may now use other CPUs.
  virtual void OnAffinityChanged(Task& task) = 0;

  // The running task offers its CPU.
  virtual void Yield(Task& task) { Requeue(task, QueueEnd::kBack); }

  // Puts waiting tasks on CPUs, with Run. A class ahead of the plugin is asked only after a task of
  // any such class has been queued, has stopped or has changed its affinity, or when a retry is
  // due. A class behind the plugin is asked in every instant in which any such class has runnable
  // tasks.
  virtual void Place() = 0;

  // The running task is about to leave its CPU, for whatever reason.
  virtual void OnStop(Task& task) = 0;

  // A tick at the workload's rate, for a class ahead of the plugin. A class can count on a tick
  // only if it has called WantTick, or has returned true from its last OnTick.
  virtual bool OnTick() { return false; }

  // A timer from SetTimer is due. To cancel a timer, the class forgets its serial number.
  virtual void OnTimer(uint32_t key, uint64_t serial) = 0;

 protected:
  // ---- What the core offers to a class ----

  Time now() const;
  CpuTable& cpus() const;
  Instance& plugin() const;  // a handover replaces the instance, so do not keep the reference
  const TaskTable& tasks() const;
  const RealtimeLimit* realtime_limit() const;  // null if real-time tasks are not limited

  // Like Run, but first preempts whatever runs on the CPU, and moves the task's count in
  // ps_cpu.realtime_tasks there. The core returns the CPU to the plugin when the classes ahead of
  // the plugin leave it empty. Only those classes may call this.
  bool Preempt(Task& task, Cpu cpu);

  // Runs the task on an empty CPU. Returns false if the host cannot run it. The task should then
  // keep its place in the queue, and the core calls Place again shortly. It also returns false if
  // the task's quota has run out, and has then called Dequeue.
  bool Run(Task& task, Cpu cpu);

  // Stops a running task, and queues it again.
  void Requeue(Task& task, QueueEnd end);

  // Report that a limit has begun or ceased to hold a runnable task back. See
  // EventKind::kThrottled.
  void MarkThrottled(Task& task, int64_t cause, std::string_view reason);
  void MarkUnthrottled(Task& task);

  void RequestPlacement();
  void WantTick();

  // Returns the timer's serial number, which is never 0.
  uint64_t SetTimer(Time due, uint32_t key);

 private:
  friend class ClassList;

  Core& core_;
  TaskClass position_{};  // set by ClassList
};

}  // namespace plugsched
