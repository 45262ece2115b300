// The accounting of a run whose schedule is already known, such as a log or a kernel trace.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "framework/core/journal.h"
#include "framework/core/task_table.h"

namespace plugsched {

// The base of a class that goes through such a schedule in order of time. It keeps the tasks'
// accounts as the core does, and tells the observers what happens.
class PastRun : private Inspector {
 protected:
  PastRun(size_t cpus, std::vector<Observer*> observers)
      : running_(cpus), journal_(std::move(observers)) {}

  void PassTime(Time until) {
    if (until <= now_) return;
    journal_.Pause(now_, until, *this);
    now_ = until;
  }

  // The CPU must be free.
  void PutOnCpu(Task& task, Cpu cpu, bool resumed = false) {
    running_[cpu] = &task;
    task.view.cpu = cpu;
    task.account.Run(cpu, now_, Duration(0), resumed);
    Announce(resumed ? EventKind::kResumed : EventKind::kDispatched, task);
  }

  // The task stops running, or stops waiting for a CPU.
  void Stop(Task& task, EventKind kind, RunState state, int64_t value = 0) {
    Announce(kind, task, value);
    if (task.running()) running_[task.view.cpu] = nullptr;
    task.account.Enter(state, now_);
  }

  void Retire(Task& task) {
    tasks_.ResultOf(task.id()).priority = PriorityOf(task.id());
    tasks_.Retire(task, now_);
    tasks_.Remove(task);
  }

  // Ends the run at the present time, and fills in the result's elapsed time and tasks.
  void Report(RunResult& result) {
    for (int id = 0; id < tasks_.created(); ++id) {
      if (Task* task = tasks_.Find(static_cast<TaskId>(id))) Retire(*task);
    }
    result.elapsed = now_;
    tasks_.Report(result);
  }

  void Announce(EventKind kind, const Task& task, int64_t value = 0, TaskId other = TaskId::kNone,
                std::string_view text = "") {
    journal_.Announce({now_, kind, task.id(), other, task.view.cpu, value, &task.view}, text);
  }

  Time now() const { return now_; }
  TaskTable& tasks() { return tasks_; }
  const TaskTable& tasks() const { return tasks_; }
  const std::vector<Task*>& running() const { return running_; }  // by CPU; null if it is idle

 private:
  int PriorityOf(TaskId task) override {
    const Policy& policy = tasks_[task].policy;
    return policy.ahead_of_plugin() ? -1 - OwnPriority(policy) : tasks_[task].PriorityFromNice();
  }
  std::optional<int> UsageEstimateOf(TaskId /*task*/) override { return std::nullopt; }

  TaskTable tasks_;
  std::vector<Task*> running_;
  Journal journal_;
  Time now_{};
};

}  // namespace plugsched
