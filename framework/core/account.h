// Exact accounting of time. Tasks and CPUs are accounted separately, so that their totals can be
// checked against each other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "framework/model/latency.h"
#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

enum class RunState : uint8_t { kBlocked, kRunnable, kRunning, kGone };

// A task's state, and the time that it has spent in each state.
class TaskAccount {
 public:
  TaskAccount() = default;
  explicit TaskAccount(Time now) : since_(now) {}

  RunState state() const { return state_; }
  Cpu last_cpu() const { return last_cpu_; }
  Time runs_from() const { return runs_from_; }
  Duration run() const { return run_; }
  Duration wait() const { return wait_; }
  Duration sleep() const { return sleep_; }
  Duration longest_wait() const { return longest_wait_; }
  int64_t dispatches() const { return dispatches_; }
  int64_t migrations() const { return migrations_; }
  const LatencyHistogram& wake_latency() const { return wake_latency_; }
  std::optional<Duration> start_latency() const { return start_latency_; }

  // The CPU time so far, including that of a task that is still running.
  Duration RunUntil(Time now) const {
    return state_ == RunState::kRunning ? run_ + now - std::clamp(runs_from_, since_, now) : run_;
  }

  // Throttled time is the part of the waiting in which a limit forbids the task to run.
  Duration throttled() const { return throttled_; }
  bool is_throttled() const { return throttled_since_ != kNever; }
  void BeginThrottle(Time now) { throttled_since_ = now; }
  void EndThrottle(Time now) {
    if (is_throttled()) throttled_ += now - std::exchange(throttled_since_, kNever);
  }

  // These two describe the wait that was going on when the task entered kGone, if there was one.
  Duration unfinished_wait() const { return unfinished_wait_; }
  bool unfinished_wait_follows_wake_up() const {
    return woken_at_ != kNever && unfinished_wait_.count() > 0;
  }

  // Changes the state, and charges the time since the last change to the old state.
  void Enter(RunState state, Time now) {
    if (state == state_) return;
    if (state_ == RunState::kRunning) {
      ChargeRun(now);
    } else if (state_ == RunState::kRunnable) {
      wait_ += now - since_;
    } else if (state_ == RunState::kBlocked) {
      sleep_ += now - since_;
    }
    Begin(state, now);
  }

  // Like Enter, for a running task.
  void Stop(RunState state, Time now) {
    ChargeRun(now);
    Begin(state, now);
  }

  void Wake(Time now) {
    Enter(RunState::kRunnable, now);
    woken_at_ = now;
    is_new_ = false;
  }

  void ForgetWakeLatencies() {
    wake_latency_ = {};
    // A running task's wait is over, but is recorded only when the task stops.
    if (state_ == RunState::kRunning) woken_at_ = kNever;
  }

  // The cost of the switch counts as waiting.
  void Run(Cpu cpu, Time now, Duration switch_cost, bool resumed) {
    Enter(RunState::kRunning, now);
    runs_from_ = now + switch_cost;
    if (!resumed) ++dispatches_;
    if (last_cpu_ != kNoCpu && last_cpu_ != cpu) ++migrations_;
    last_cpu_ = cpu;
  }

 private:
  void ChargeRun(Time now) {
    if (runs_from_ > now) [[unlikely]] {
      wait_ += now - since_;  // the switch was cut short
      return;
    }
    wait_ += runs_from_ - since_;
    run_ += now - runs_from_;
    FinishWait();
  }

  void Begin(RunState state, Time now) {
    if (state == RunState::kRunnable || state == RunState::kRunning) {
      if (waiting_since_ > now) waiting_since_ = now;
    } else if (waiting_since_ != kNever) {
      AbandonWait(state, now);
    }
    state_ = state;
    since_ = now;
  }

  // A wait lasts until the task runs, so it includes the switch, and any switch that was cut short.
  void FinishWait() {
    const Duration wait = runs_from_ - waiting_since_;
    longest_wait_ = std::max(longest_wait_, wait);
    if (woken_at_ != kNever) wake_latency_.Add(runs_from_ - woken_at_);
    if (is_new_) start_latency_ = wait;
    is_new_ = false;
    waiting_since_ = woken_at_ = kNever;
  }

  // The task stops waiting without having run.
  void AbandonWait(RunState state, Time now) {
    longest_wait_ = std::max(longest_wait_, now - waiting_since_);
    if (state == RunState::kGone) unfinished_wait_ = now - waiting_since_;
    waiting_since_ = kNever;
  }

  RunState state_ = RunState::kBlocked;
  bool is_new_ = true;  // it has neither run nor been woken
  Cpu last_cpu_ = kNoCpu;
  Time since_{};
  Time runs_from_{};
  Time waiting_since_ = kNever;
  Time woken_at_ = kNever;  // kNever once the wake-up latency has been recorded
  Duration run_{};
  Duration wait_{};
  Duration sleep_{};
  Duration throttled_{};
  Time throttled_since_ = kNever;
  Duration longest_wait_{};
  Duration unfinished_wait_{};
  std::optional<Duration> start_latency_;
  int64_t dispatches_ = 0;
  int64_t migrations_ = 0;
  LatencyHistogram wake_latency_;
};

// The time that a CPU has spent idle, and on context switches.
class CpuAccount {
 public:
  Duration idle() const { return idle_; }
  Duration overhead() const { return overhead_; }

  void Occupy(Time now, Duration switch_cost) {
    idle_ += now - since_;
    since_ = now;
    switch_cost_ = switch_cost;
  }

  // A switch that is cut short costs only the time that it took.
  void Vacate(Time now) {
    overhead_ += std::min(switch_cost_, now - since_);
    since_ = now;
  }

 private:
  Time since_{};
  Duration switch_cost_{};
  Duration idle_{};
  Duration overhead_{};
};

}  // namespace plugsched
