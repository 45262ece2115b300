// Turns the records of a native run into the tasks' results, and into events for observers.
#pragma once

#include <vector>

#include "framework/core/past_run.h"
#include "framework/live/player/player_report.h"
#include "framework/live/player/thread_log.h"
#include "framework/live/player/thread_settings.h"

namespace plugsched {

// Goes through a ThreadLog in order of time, with the core's own accounting. The player must have
// been stopped.
class LogReplay final : private PastRun {
 public:
  // `kernel_cpus` gives Linux's number for each of the run's CPUs.
  LogReplay(const Workload& workload, const PlayerState& state, const std::vector<Cpu>& kernel_cpus,
            PlayerReport& report, std::vector<Observer*> observers);

  // Replays the run that began at `start`, and fills in the result's elapsed time and tasks.
  void Run(const ThreadLog& log, Time start, RunResult& result);

  // The total of the long stretches in which no task ran, although some were runnable.
  Duration stalled() const { return stalled_; }

  // The total time for which running threads stood still without a context switch.
  Duration stolen() const { return stolen_; }

 private:
  void AdvanceTo(Time time);
  void Apply(const ThreadRecord& record);
  void Create(int slot, TaskId parent);
  void SetSettings(Task& task, const ThreadSettings& settings);
  void Change(Task& task, int change);
  void Dispatch(Task& task, Cpu cpu, bool resumed);
  void Leave(Task& task, EventKind kind, RunState state, int64_t value = 0);
  TaskId TaskOf(int slot) const;

  const Workload& workload_;
  const PlayerState& state_;
  const std::vector<Cpu>& kernel_cpus_;
  PlayerReport& report_;
  std::vector<TaskId> by_slot_;
  std::vector<ThreadSettings> settings_;  // by task
  int runnable_ = 0;                      // includes the running tasks
  Duration stall_{};                      // the length of the present stall
  Duration stalled_{};
  std::vector<Time> preempted_at_;  // by task; kNever if the task has slept since
  Duration stolen_{};
};

}  // namespace plugsched
