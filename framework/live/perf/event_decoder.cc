#include "framework/live/perf/event_decoder.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <utility>

#include "absl/strings/str_format.h"
#include "framework/live/this_machine.h"
#include "framework/model/status.h"

namespace plugsched {

EventDecoder::EventDecoder(SchedEvents sched_events, KernelSymbols symbols)
    : sched_events_(std::move(sched_events)),
      symbols_(std::move(symbols)),
      wall_clock_lead_(std::chrono::system_clock::now().time_since_epoch() -
                       std::chrono::steady_clock::now().time_since_epoch()) {
  if (const std::optional<int> hz = ThisMachine().hz) tick_ = Duration(std::nano::den / *hz);
}

absl::StatusOr<EventDecoder> EventDecoder::Load() {
  PS_ASSIGN_OR_RETURN(SchedEvents sched_events, SchedEvents::Load());
  PS_ASSIGN_OR_RETURN(const Tracefs tracefs, Tracefs::Open());
  std::ifstream kallsyms("/proc/kallsyms");
  EventDecoder decoder(std::move(sched_events), KernelSymbols(kallsyms));
  const auto add_timer = [&](const std::string& kind, const char* function, const char* due) {
    const absl::StatusOr<Tracepoint> start = tracefs.Find(kind + "_start", "timer");
    const absl::StatusOr<Tracepoint> expiry = tracefs.Find(kind + "_expire_entry", "timer");
    if (!start.ok() || !expiry.ok()) return;
    decoder.timers_.push_back({start->id, expiry->id, decoder.symbols_.AddressOf(function),
                               (*start)[kind], (*expiry)[kind], (*start)[due], (*start)["now"],
                               (*start)["mode"], (*expiry)["function"]});
  };
  add_timer("hrtimer", "hrtimer_wakeup", "softexpires");
  add_timer("timer", "process_timeout", "expires");
  if (const auto signal = tracefs.Find("signal_generate", "signal"); signal.ok())
    decoder.signal_ = *signal;
  return decoder;
}

std::vector<std::string> EventDecoder::Missing() const {
  std::vector<std::string> missing;
  if (symbols_.empty()) missing.emplace_back("calls");
  if (timers_.empty() || !timers_.front().wakes_sleeper) missing.emplace_back("timeouts");
  if (!signal_) missing.emplace_back("signals");
  return missing;
}

absl::Status EventDecoder::AddTimerStarts(bool in_jiffies, PerfRing& ring) const {
  for (const TimerPoints& points : timers_) {
    if (!points.wakes_sleeper || (points.jiffies.size > 0) != in_jiffies) continue;
    PS_RETURN_IF_ERROR(
        ring.Add(points.start, absl::StrFormat("function == %#x", *points.wakes_sleeper)));
  }
  return absl::OkStatus();
}

absl::Status EventDecoder::AddTracepoints(PerfRing& ring) const {
  using enum KernelEvent::Kind;
  using enum PerfRing::Wakeup;
  PS_RETURN_IF_ERROR(ring.Add(sched_events_.IdOf(kFork), "", kBatchedWithForks));
  for (const KernelEvent::Kind kind : {kWaking, kNew, kMigrate, kExec, kExit})
    PS_RETURN_IF_ERROR(ring.Add(sched_events_.IdOf(kind)));

  // The expiries include the ticks, which show a task that runs without ever being switched out.
  for (const TimerPoints& points : timers_) PS_RETURN_IF_ERROR(ring.Add(points.expiry));
  PS_RETURN_IF_ERROR(AddTimerStarts(false, ring));
  if (!signal_) return absl::OkStatus();
  // Any result but 0 means that the signal was ignored, or was already pending.
  return ring.Add(
      signal_->id,
      absl::StrFormat(
          "result == 0 && (sig == %d || sig == %d || sig == %d || sig == %d || sig == %d)", SIGHUP,
          SIGINT, SIGQUIT, SIGKILL, SIGTERM));
}

std::vector<KernelEvent> EventDecoder::Decode(const PerfRecord& record, Cpu cpu) {
  using enum KernelEvent::Kind;
  const LastSample last = std::exchange(last_samples_[cpu], {});
  if (const std::optional<KernelEvent> event = sched_events_.Decode(record, cpu)) {
    if (event->kind == kSwitch) {
      const std::pair handover(event->task.tid, event->second.tid);
      last_samples_[cpu].handover = handover;
      if (last.handover == handover) return {};  // it was recorded twice; see DetailGovernor
      return OnSwitch(record, *event);
    }
    if (event->kind == kWaking || event->kind == kWakeup) OnWake(*event, last.ends_sleep);
    return {*event};
  }
  KernelEvent event = sched_events_.DecodeHeader(record, cpu);
  if (signal_ && sched_events_.TracepointOf(record) == signal_->id) {
    const Tracepoint& signal = *signal_;
    event.kind = kKill;
    event.task = {static_cast<Tid>(signal["pid"].NumberIn(record.raw)),
                  std::string(signal["comm"].TextIn(record.raw))};
    if (signal["group"].NumberIn(record.raw) != 0) event.second = event.task;
  } else {
    OnTimer(record, event.current, cpu);
  }
  return {event};
}

// The sample does not say which clock the timer uses, but the wall clock is decades ahead.
Duration EventDecoder::TimeoutOf(const TimerPoints& points, const PerfRecord& record) const {
  const int64_t due = points.due.NumberIn(record.raw);
  if (points.jiffies.size > 0)
    return tick_ * static_cast<int32_t>(due - points.jiffies.NumberIn(record.raw));
  Duration left = Duration(due) - record.time;
  if (left > wall_clock_lead_ / 2 && wall_clock_lead_ > kLongestRun) left -= wall_clock_lead_;
  return left;
}

void EventDecoder::OnTimer(const PerfRecord& record, Tid current, Cpu cpu) {
  constexpr int64_t kRelativeMode = 1;
  const int tracepoint = sched_events_.TracepointOf(record);
  for (const TimerPoints& points : timers_) {
    if (tracepoint == points.start) {
      Sleep& sleep = sleeps_[current] = {.timer = points.started_timer.NumberIn(record.raw)};
      sleep.relative = (points.mode.NumberIn(record.raw) & kRelativeMode) != 0;
      const Duration timeout = TimeoutOf(points, record);
      if (timeout <= kLongestRun) sleep.outcome.timeout = std::max(timeout, Duration(0));
      timer_owners_[sleep.timer] = current;
    } else if (tracepoint == points.expiry) {
      const auto function = static_cast<uint64_t>(points.expired_function.NumberIn(record.raw));
      last_samples_[cpu].ends_sleep = function == points.wakes_sleeper;
      const auto owner = timer_owners_.extract(points.expired_timer.NumberIn(record.raw));
      const auto sleep = owner ? sleeps_.find(owner.mapped()) : sleeps_.end();
      // A timer may still expire while a thread that something else has woken waits for a CPU.
      if (sleep != sleeps_.end() && sleep->second.timer == owner.key() && !sleep->second.woken)
        sleep->second.outcome.timed_out = true;
    }
  }
}

void EventDecoder::OnWake(const KernelEvent& event, bool after_expiry) {
  const auto sleep = sleeps_.find(event.task.tid);
  if (sleep == sleeps_.end()) return;
  // The start of the sleep's timer may not have been recorded.
  if (after_expiry && sleep->second.timer == 0 && !sleep->second.woken &&
      event.context != KernelEvent::Context::kTask)
    sleep->second.outcome.timed_out = true;
  sleep->second.woken = true;
  // The wake-up was complete before the thread had left its CPU, so the thread will not sleep.
  const bool is_complete =
      event.kind == KernelEvent::Kind::kWakeup || event.current == event.task.tid;
  if (is_complete && !sleep->second.off_cpu) sleeps_.erase(sleep);
}

bool EventDecoder::ShowsYield(const PerfRecord& record) const {
  return symbols_.CallOn(record.stack).name == "sched_yield";
}

// A timed sleep with no stack is taken to be of the same kind as the thread's earlier ones, if
// those all agreed.
void EventDecoder::LearnOrRecall(bool has_stack, Tid thread, bool relative, WaitOutcome& call) {
  std::optional<WaitOutcome::Call>& habit = habits_[thread][relative ? 1 : 0];
  if (has_stack) {
    habit = habit.value_or(call.call) == call.call ? call.call : WaitOutcome::Call::kUnknown;
  } else {
    call.call = habit.value_or(WaitOutcome::Call::kUnknown);
  }
}

std::vector<KernelEvent> EventDecoder::OnSwitch(const PerfRecord& record,
                                                const KernelEvent& event) {
  using enum KernelEvent::State;
  const auto by = [&](Tid thread, KernelEvent::Kind kind) {
    return KernelEvent{.kind = kind,
                       .context = KernelEvent::Context::kTask,
                       .time = event.time,
                       .cpu = event.cpu,
                       .current = thread};
  };
  std::vector<KernelEvent> events;
  if (event.state == kAsleep && !symbols_.empty()) {
    WaitOutcome call = symbols_.CallOn(record.stack);
    Sleep& sleep = sleeps_[event.task.tid];
    if (sleep.off_cpu) sleep = {};
    sleep.off_cpu = true;
    if (sleep.timer != 0)
      LearnOrRecall(!record.stack.empty(), event.task.tid, sleep.relative, call);
    sleep.outcome.call = call.call;
    sleep.outcome.name = std::move(call.name);
    // Every call that waits for nothing but the clock has a timer.
    if (sleep.timer == 0 && record.stack.empty() && !timers_.empty())
      sleep.outcome.call = WaitOutcome::Call::kWait;
  } else if (event.state != kRunnable) {
    sleeps_.erase(event.task.tid);
    if (event.state == kDead) habits_.erase(event.task.tid);
  } else if (ShowsYield(record)) {
    events.push_back(by(event.task.tid, KernelEvent::Kind::kYield));
  }
  events.push_back(event);
  if (const auto sleep = sleeps_.find(event.second.tid);
      sleep != sleeps_.end() && sleep->second.off_cpu) {
    events.emplace_back(by(event.second.tid, KernelEvent::Kind::kReturn)).wait =
        std::move(sleep->second.outcome);
    timer_owners_.erase(sleep->second.timer);
    sleeps_.erase(sleep);
  }
  return events;
}

}  // namespace plugsched
