// The interface of the scheduling classes that the core runs itself, beside the plugin.
//
// In each instant the core asks the classes ahead of the plugin to place their tasks, then asks the
// plugin for its picks, and then asks the classes behind the plugin to fill the CPUs that are still
// empty. To add a class, derive from SchedulingClass and add a line to class_list.cc.
#pragma once

#include <cstdint>

#include "framework/core/cpu_table.h"
#include "framework/core/task_table.h"

namespace plugsched {

class Core;
class Instance;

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

  // ---- Running the class's tasks ----

  // The task is runnable and on no CPU. The class may run it until the core calls Dequeue.
  virtual void Enqueue(Task& task, QueueEnd end) = 0;

  // The class must forget the task. If the task was running, OnStop has been called already.
  virtual void Dequeue(Task& task) = 0;

  // Puts waiting tasks on CPUs, with Run. A class ahead of the plugin is asked only after a task of
  // any such class has been queued, has stopped or has changed its affinity, or when a retry is
  // due. A class behind the plugin is asked in every instant in which any such class has runnable
  // tasks.
  virtual void Place() = 0;

  // The running task is about to leave its CPU, for whatever reason.
  virtual void OnStop(Task& task) = 0;

  // A timer from SetTimer is due. To cancel a timer, the class forgets its serial number.
  virtual void OnTimer(uint32_t key, uint64_t serial) = 0;

 protected:
  // ---- What the core offers to a class ----

  Time now() const;
  CpuTable& cpus() const;
  Instance& plugin() const;  // a handover replaces the instance, so do not keep the reference

  // Preempts whatever runs on the CPU, and keeps the plugin off it. The core returns the CPU to the
  // plugin when the classes ahead of the plugin leave it empty. Only those classes may call this.
  void TakeCpu(Cpu cpu);

  // Runs the task on an empty CPU. Returns false if the host cannot run it. The task should then
  // keep its place in the queue, and the core calls Place again shortly.
  bool Run(Task& task, Cpu cpu);

  // Stops a running task, and queues it again.
  void Requeue(Task& task, QueueEnd end);

  // Returns the timer's serial number, which is never 0.
  uint64_t SetTimer(Time due, uint32_t key);

 private:
  friend class ClassList;

  Core& core_;
  TaskClass position_{};  // set by ClassList
};

}  // namespace plugsched
