// Follows each thread and CPU through the events of a trace, and writes their history. Where events
// are missing, a thread is charged only for time in which it is known to have run.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/trace/gauges.h"
#include "framework/trace/history.h"
#include "framework/trace/trace_reader.h"

namespace plugsched {

class Tracker {
 public:
  explicit Tracker(const TraceOptions& options);

  void OnEvent(const KernelEvent& event);
  void OnLoss(Cpu cpu);
  RecordedHistory Finish();

 private:
  enum class State : uint8_t { kUnseen, kRunnable, kRunning, kAsleep, kLost, kGone };

  struct Progress {
    State state = State::kUnseen;
    bool maybe_asleep = false;  // its last switch gave no state
    bool uninterruptible = false;
    bool exiting = false;
    bool released = false;  // its parent no longer waits for it
    Time since{};
    Cpu cpu = kNoCpu;
    Duration room_at_start{};  // of its present wait
    Duration home_lead{};
    std::optional<int> priority;
    Duration work{};                         // since its last action
    std::optional<ThreadAction> early_wake;  // that came before it had left its CPU
    bool woken_on_idle = false;
    int children = 0;
    bool child_unawaited = false;  // one has ended since it last waited or forked
    bool child_unreaped = false;   // the same, but also while it slept for something else
    bool awaits_children = false;
  };

  struct Processor {
    int thread = kNobody;
    bool idle = false;
    Time last_sign = kNever;  // of that thread
  };

  // tracker.cc: who is who, and where.
  int Find(const TracedTask& task);
  int Add(const TracedTask& task, int parent);
  void Consider(int thread, bool belongs);
  void Rename(int thread, const std::string& name);
  void Sight(const KernelEvent& event);
  void Switch(const KernelEvent& event);
  void PutOnCpu(int thread, Cpu cpu);
  void LoseTrack(Cpu cpu);
  void Charge(int thread, Time until);
  void Enter(int thread, State state, Cpu cpu);

  // tracker_deeds.cc: what they do.
  void Note(int thread, ThreadAction action);
  void NotePriority(int thread, std::optional<int> priority);
  void Wake(const KernelEvent& event);
  ThreadAction SleepEndedBy(const KernelEvent& event, int sleeper);
  void EndSleep(int thread, ThreadAction sleep);
  void Fork(const KernelEvent& event, int parent, const TracedTask& child);
  void Exec(const KernelEvent& event);
  void Release(int thread);
  void End(int thread);

  const TraceOptions& options_;
  std::optional<int64_t> tree_tid_;
  RecordedHistory history_;
  std::deque<Progress> progress_;  // beside history_.threads
  absl::flat_hash_map<Tid, int> living_;
  std::vector<Processor> cpus_;
  Time now_{};
  std::optional<Time> beginning_;
  Crowding crowding_;
  TickFinder ticks_;
  Duration idle_exits_{};
  int64_t idle_exit_count_ = 0;
};

}  // namespace plugsched
