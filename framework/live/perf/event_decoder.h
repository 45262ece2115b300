// Chooses the tracepoints of a recording, and turns their samples into events.
//
// It learns why a task slept without tracing system calls, because any such tracepoint slows every
// system call on the machine. The kernel's stack at the context switch names the call, and the
// timer that the task started just before gives the timeout.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "framework/live/perf/kernel_symbols.h"
#include "framework/live/perf/sched_events.h"

namespace plugsched {

class EventDecoder {
 public:
  static absl::StatusOr<EventDecoder> Load();

  // What this kernel does not let us record: "calls", "timeouts" or "signals".
  std::vector<std::string> Missing() const;

  // Adds all the tracepoints but those that DetailGovernor adds.
  absl::Status AddTracepoints(PerfRing& ring) const;

  // Adds the starts of one kind of timer. Those in jiffies time the waits on sockets, and cost
  // more, because TCP starts such a timer for most packets.
  absl::Status AddTimerStarts(bool in_jiffies, PerfRing& ring) const;

  // Takes the samples of all CPUs in order of time. If a kKill is for a whole process, then
  // `second` is the victim too.
  std::vector<KernelEvent> Decode(const PerfRecord& record, Cpu cpu);

  // Forgets the sleeps in progress, whose ends may be among some lost events.
  void OnLoss() { sleeps_.clear(); }

  bool ShowsYield(const PerfRecord& record) const;

  const SchedEvents& sched_events() const { return sched_events_; }
  const KernelSymbols& symbols() const { return symbols_; }

 private:
  // The tracepoints of one of the kernel's two kinds of timer.
  struct TimerPoints {
    int start = 0;
    int expiry = 0;
    std::optional<uint64_t> wakes_sleeper;  // the function that the timer of a sleep calls
    TraceField started_timer;
    TraceField expired_timer;
    TraceField due;
    TraceField jiffies;  // absent if `due` is in nanoseconds
    TraceField mode;
    TraceField expired_function;
  };
  // A thread's sleep, from the start of its timer until the thread runs again.
  struct Sleep {
    WaitOutcome outcome;
    int64_t timer = 0;
    bool relative = false;  // the timer was given a length, as nanosleep does, and not a deadline
    bool off_cpu = false;
    bool woken = false;
  };
  // What a CPU's last sample was.
  struct LastSample {
    std::optional<std::pair<Tid, Tid>> handover;  // if it was a switch
    bool ends_sleep = false;                      // it was the expiry of a sleep's timer
  };

  EventDecoder(SchedEvents sched_events, KernelSymbols symbols);

  Duration TimeoutOf(const TimerPoints& points, const PerfRecord& record) const;
  void OnTimer(const PerfRecord& record, Tid current, Cpu cpu);
  void LearnOrRecall(bool has_stack, Tid thread, bool relative, WaitOutcome& call);
  void OnWake(const KernelEvent& event, bool after_expiry);
  std::vector<KernelEvent> OnSwitch(const PerfRecord& record, const KernelEvent& event);

  SchedEvents sched_events_;
  KernelSymbols symbols_;
  std::vector<TimerPoints> timers_;
  std::optional<Tracepoint> signal_;
  Duration tick_{};
  Duration wall_clock_lead_{};  // of CLOCK_REALTIME over CLOCK_MONOTONIC
  absl::flat_hash_map<Tid, Sleep> sleeps_;
  absl::flat_hash_map<int64_t, Tid> timer_owners_;
  // The kind of each thread's calls with a deadline, and of its calls with a length.
  absl::flat_hash_map<Tid, std::array<std::optional<WaitOutcome::Call>, 2>> habits_;
  absl::flat_hash_map<Cpu, LastSample> last_samples_;
};

}  // namespace plugsched
