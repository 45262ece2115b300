// What each thread of a trace did, without the decisions of the recording kernel's scheduler:
// between one action and the next there is only an amount of CPU work. Tracker writes this history,
// and AddPrograms turns it into a workload.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/kernel_event.h"

namespace plugsched {

inline constexpr int kNobody = -1;  // in place of an index in RecordedHistory::threads

// One thing that a thread did. The meaning of `other` and `number` depends on the kind. An index in
// `number` is valid only until hidden wake-ups are inserted.
struct ThreadAction {
  enum class Kind : uint8_t {
    kSleep,  // the thread `other` seemed to end the sleep, with its action at index `number`
    kWake,   // wakes the thread `other`
    kFork,   // forks `other`; if `number` is above 0, first waits until fewer children remain
    kJoin,   // waits until `number` children are left
    kExec,
    kPriority,  // changes its kernel priority to `number`
    kYield,
    kKilled,  // the thread `other` sent it a fatal signal, with its action at index `number`
  };

  Kind kind = Kind::kSleep;
  KernelEvent::Context context = KernelEvent::Context::kUnknown;  // where the wake-up ran
  bool uninterruptible : 1 = false;
  bool from_other_cpu : 1 = false;  // the wake-up came from a CPU other than the sleeper's last
  bool causal : 1 = false;          // on a sleep and its wake: the waker really caused the wake-up
  bool timed_out : 1 = false;       // the sleep's system call said so
  bool resumed : 1 = false;         // the sleep timed out, and the thread's next wait continues it
  bool hidden : 1 = false;          // the wake-up is inferred, and has no event in the trace
  bool fatal : 1 = false;           // the wake is a signal that is meant to end the other thread
  WaitOutcome::Call call = WaitOutcome::Call::kUnknown;
  int other = kNobody;
  int number = 0;
  int children = -1;  // if a child's exit ended the sleep, the number of children left
  Duration work{};    // the CPU work done since the previous action
  Time time{};        // for a sleep, the time of its wake-up
  Duration slept{};
  Duration timeout{};  // the sleep's timeout, if that is known and above 0

  bool IsSleep() const { return kind == Kind::kSleep; }
  bool IsEndedByTimer() const {
    using Context = KernelEvent::Context;
    return IsSleep() && !causal && !resumed && !uninterruptible && context != Context::kTask &&
           (context != Context::kSoftInterrupt || timed_out);
  }
};

// A stretch of time for which a thread stayed on a CPU.
struct Stint {
  Time start{};
  Time end{};
};

// One thread of the trace, with its actions and totals.
struct RecordedThread {
  Tid tid = kUnknownTid;
  std::string name;     // the last name that it had
  bool chosen = false;  // it is part of the program to replay, not of the background
  bool kept = false;    // it is chosen, or kept as background; a dropped thread has no actions
  bool ran = false;
  bool in_process = false;  // it is not its process's first thread
  int parent = kNobody;     // the kept thread that forked it
  std::optional<int> first_priority;
  Time start{};
  Time end{};
  std::vector<ThreadAction> actions;
  Duration last_work{};       // the CPU work after the last action
  std::vector<Stint> stints;  // a dropped thread has none
  bool exited = false;
  bool runnable_at_end = false;
  // The CPU time that it had used when its parent learnt of its exit.
  Duration run_when_reaped = kNever;
  Duration usual_timeout{};  // of its waits for other threads, or 0 if they have none
  Duration chore{};          // its median work between a timeout and the next try

  Duration run{};
  Duration wait{};
  Duration wait_beside_spare_cpu{};  // see ContentionMeter::SpareTimeElsewhere
  Cpu home = kNoCpu;                 // the CPU on which it ran most
  Duration run_at_home{};            // a lower bound on the time that it ran on `home`

  bool replayed() const { return kept && ran; }
  int64_t WaitsForThreads() const {
    return std::ranges::count_if(
        actions, [](const ThreadAction& action) { return action.IsSleep() && action.causal; });
  }
};

// All the threads of a trace, and counts of what was missing or had to be assumed.
struct RecordedHistory {
  std::deque<RecordedThread> threads;        // in order of first appearance
  std::vector<bool> cpus_used;               // for each CPU, whether a chosen thread ran there
  std::vector<bool> cpus_seen;               // for each CPU, whether any event happened on it
  std::vector<std::string> unmatched_trees;  // the items of TraceOptions::tree that chose nothing
  Time end{};
  int64_t switches = 0;
  int64_t wakes = 0;
  bool has_waking = false;  // the trace has sched_waking events
  bool has_flags = false;   // the trace has interrupt flags
  bool has_exits = false;   // the trace has sched_process_exit events

  int64_t breaks = 0;      // gaps in the context switches that affect a kept thread
  Duration unaccounted{};  // the CPU time in those gaps
  int64_t missing_wakes = 0;
  int64_t assumed_joins = 0;
  int64_t cut_off = 0;         // chosen threads whose fork is in the trace, but not their exit
  Duration unseen_start{};     // time before a CPU's first event, if that shows a kept thread
  Duration lost_to_dropped{};  // see ContentionMeter::lost
  Duration idle_exit{};        // the mean time from a wake-up to running on a CPU that was idle
  std::optional<int> hz;       // the tick rate, if the times of preemptions show it
};

}  // namespace plugsched
