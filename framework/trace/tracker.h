// Turns the events of a trace into a RecordedHistory.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/trace/contention.h"
#include "framework/trace/history.h"
#include "framework/trace/schedule_log.h"
#include "framework/trace/tick_rate.h"
#include "framework/trace/trace_notes.h"
#include "framework/trace/trace_reader.h"
#include "framework/trace/tree_choice.h"

namespace plugsched {

// Follows the state of each thread and CPU from event to event. Where events are missing, a thread
// is charged only for the time in which it is known to have run.
class Tracker {
 public:
  explicit Tracker(const TraceOptions& options);

  // Takes what the trace says before its first event.
  void OnHeader(const TraceNotes& notes);
  void OnEvent(const KernelEvent& event);
  // Reports that the recording lost some events of this CPU.
  void OnLoss(Cpu cpu);
  RecordedHistory Finish();

  ScheduleLog& schedule() { return schedule_; }

 private:
  // A thread is kLost if it was running when a gap in the events began.
  enum class State : uint8_t { kUnseen, kRunnable, kRunning, kAsleep, kLost, kGone };

  // The current state of one thread.
  struct Progress {
    State state = State::kUnseen;
    bool maybe_asleep = false;  // its last switch gave no state
    bool uninterruptible = false;
    bool exiting = false;
    bool parent_notified = false;  // its exit has been reported to its parent
    Time since{};                  // when it entered its state, or was last charged
    Cpu cpu = kNoCpu;
    Duration spare_at_wait_start{};  // SpareTimeElsewhere when its current wait began
    Duration home_lead{};            // the lead of its home CPU in Charge's majority vote
    std::optional<int> priority;
    Duration work{};                         // since its last action
    std::optional<ThreadAction> early_wake;  // a wake-up that came before it had left its CPU
    bool woken_on_idle = false;
    int last_sleep = -1;  // the index of its last sleep, until it returns from that system call
    int children = 0;
    bool child_unawaited = false;  // a child has exited since it last waited or forked
    bool child_unreaped = false;   // a child has exited since it last waited, even in another sleep
    bool awaits_children = false;  // it has waited for a child at least once
  };

  // The current state of one CPU.
  struct CpuState {
    int thread = kNobody;
    bool idle = false;
    Time last_seen = kNever;  // the last event that showed what this CPU was running
  };

  // These methods, in tracker.cc, follow which threads exist and where they run.
  void CountCpus();
  int Find(const TracedTask& task);
  int Add(const TracedTask& task, int parent);
  void ChooseIf(int thread, bool belongs);
  void Rename(int thread, const std::string& name);
  void UpdateRunningThread(const KernelEvent& event);
  void Switch(const KernelEvent& event);
  void PutOnCpu(int thread, Cpu cpu);
  void LoseTrack(Cpu cpu);
  void Charge(int thread, Time until);
  void Enter(int thread, State state, Cpu cpu);
  void Account(int thread, State state, Cpu cpu);
  void LogState(int thread);

  // These methods, in tracker_actions.cc, record what the threads do.
  void AddAction(int thread, ThreadAction action);
  void SetPriority(int thread, std::optional<int> priority);
  void Wake(const KernelEvent& event);
  ThreadAction SleepEndedBy(const KernelEvent& event, int sleeper);
  void EndSleep(int thread, ThreadAction sleep);
  void Return(int thread, const WaitOutcome& outcome);
  void Kill(const KernelEvent& event);
  void Fork(const KernelEvent& event, int parent, const TracedTask& child);
  void Exec(const KernelEvent& event);
  void NotifyParent(int thread);
  void End(int thread);

  const TraceOptions& options_;
  TreeChoice trees_;
  bool hides_outsiders_ = false;  // kOutsiderName is not a real name in this trace
  int stated_cpus_ = 0;
  RecordedHistory history_;
  std::deque<Progress> progress_;         // indexed like history_.threads
  absl::flat_hash_map<Tid, int> living_;  // the index of each thread that has not exited
  std::vector<CpuState> cpus_;
  Time now_{};
  std::optional<Time> beginning_;
  ScheduleLog schedule_;
  ContentionMeter contention_;
  TickRateEstimator tick_rate_;
  Duration idle_exits_{};
  int64_t idle_exit_count_ = 0;
};

}  // namespace plugsched
