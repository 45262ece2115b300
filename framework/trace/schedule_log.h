// Writes down the traced kernel's schedule while Tracker follows it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "framework/model/workload.h"
#include "framework/trace/recorded_schedule.h"

namespace plugsched {

// Builds a RecordedRun. Unless the dropped threads are asked for, its memory grows only with the
// events of the kept threads. Threads are indexed like RecordedHistory::threads.
class ScheduleLog {
 public:
  using Kind = ScheduleChange::Kind;

  explicit ScheduleLog(bool with_dropped_threads);

  // Call this if the trace can show a CPU as idle while its queue holds a thread that may run.
  void InferNoThrottling() { infers_throttling_ = false; }

  // A kept thread changes its state.
  void Enter(int thread, Kind kind, Cpu cpu, Time time);

  // A kept thread is about to be woken, so it has been asleep, whatever its last switch suggested.
  void WasAsleep(int thread, Time now);

  // No event marks a change of priority, so it counts from the thread's last change of state.
  void SetPriority(int thread, std::optional<int> priority);

  void RunDropped(int thread, Cpu cpu, Time now);
  void GoIdle(Cpu cpu, Time now);
  void LoseTrack(Cpu cpu, Time since);

  // Comes before LoseTrack if the trace itself says that events were lost.
  void OnLoss(Cpu cpu);

  // The workload's tasks are the replayed threads of `history`, and it runs on `cpus`.
  RecordedRun Finish(const RecordedHistory& history, const Workload& workload,
                     std::vector<Cpu> cpus, Time origin);

 private:
  using Cause = Duration WaitCauses::*;

  struct ThreadState {
    std::optional<size_t> last_change;
    int8_t priority = 0;
    WaitCauses causes;

    // These describe its present stay on a run queue.
    Cpu queue = kNoCpu;
    Time queued_at{};
    bool preempted = false;
    WaitCauses causes_before;      // the totals of its CPU at `queued_at`
    Time passed_over_at = kNever;  // when its CPU first went idle rather than run it
  };

  struct CpuState {
    Cause doing = &WaitCauses::idle;  // null while it runs a kept thread
    Time since{};
    Time last_idle{};
    WaitCauses totals;
    Time last_gap{};
    absl::flat_hash_set<int> waiters;  // those that it has not yet passed over
  };

  ThreadState& ThreadAt(int thread);
  CpuState& CpuUpTo(Cpu cpu, Time time);
  bool IsIn(const ThreadState& thread, Kind kind) const;
  void Append(int thread, Kind kind, Cpu cpu, Time time);
  void LeaveQueue(int thread, Cpu runs_on, Time now);
  void Describe(const TaskSpec& task, RecordedRun::Thread& thread) const;

  RecordedRun run_;
  bool infers_throttling_ = true;
  std::vector<ThreadState> threads_;
  std::vector<CpuState> cpus_;
};

}  // namespace plugsched
