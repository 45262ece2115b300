#include "framework/trace/schedule_log.h"

#include <algorithm>
#include <utility>

namespace plugsched {
namespace {

// A CPU may go idle while a wake-up is still on its way to it, which takes less time than this.
constexpr Duration kWakeUpInFlight = std::chrono::microseconds(200);

// The shortest period that Linux allows for a quota.
constexpr Duration kShortestThrottle = std::chrono::milliseconds(1);

}  // namespace

ScheduleLog::ScheduleLog(bool with_dropped_threads)
    : run_{.has_dropped_threads = with_dropped_threads} {}

ScheduleLog::ThreadState& ScheduleLog::ThreadAt(int thread) {
  if (thread >= std::ssize(threads_)) threads_.resize(thread + 1);
  return threads_[thread];
}

// Returns the CPU's state, with its totals brought up to `time`.
ScheduleLog::CpuState& ScheduleLog::CpuUpTo(Cpu cpu, Time time) {
  if (cpu >= std::ssize(cpus_)) cpus_.resize(cpu + 1, {.since = time});
  CpuState& state = cpus_[cpu];
  if (time <= state.since) return state;
  if (state.doing != nullptr) state.totals.*state.doing += time - state.since;
  if (state.doing == &WaitCauses::idle) state.last_idle = time;
  state.since = time;
  return state;
}

bool ScheduleLog::IsIn(const ThreadState& thread, Kind kind) const {
  return thread.last_change && run_.changes[*thread.last_change].kind == kind;
}

void ScheduleLog::Append(int thread, Kind kind, Cpu cpu, Time time) {
  ScheduleChange change{time, thread, static_cast<int16_t>(cpu), kind};
  if (thread != kNobody) {
    ThreadState& state = ThreadAt(thread);
    change.priority = state.priority;
    state.last_change = run_.changes.size();
  }
  run_.changes.push_back(change);
}

void ScheduleLog::Enter(int thread, Kind kind, Cpu cpu, Time time) {
  ThreadState& state = ThreadAt(thread);
  if (kind == Kind::kWait && state.queue == cpu) return;
  const bool was_running = IsIn(state, Kind::kRun);
  LeaveQueue(thread, kind == Kind::kRun ? cpu : kNoCpu, time);
  Append(thread, kind, cpu, time);
  if (kind == Kind::kRun) CpuUpTo(cpu, time).doing = nullptr;
  if (kind != Kind::kWait) return;
  CpuState& queue = CpuUpTo(cpu, time);
  queue.waiters.insert(thread);
  state.queue = cpu;
  state.queued_at = time;
  state.preempted = was_running;
  state.causes_before = queue.totals;
  state.passed_over_at = kNever;
}

// A kernel lets a CPU go idle beside a runnable thread only if the thread is throttled. But in a
// trace without sched_migrate_task, the thread may have moved. So that must be ruled out: either
// the CPU went idle straight from the thread, or the thread runs there next.
void ScheduleLog::LeaveQueue(int thread, Cpu runs_on, Time now) {
  ThreadState& state = threads_[thread];
  const Cpu cpu = std::exchange(state.queue, kNoCpu);
  if (cpu == kNoCpu) return;
  CpuState& queue = CpuUpTo(cpu, now);
  queue.waiters.erase(thread);
  const WaitCauses causes{queue.totals.dropped - state.causes_before.dropped,
                          queue.totals.idle - state.causes_before.idle,
                          queue.totals.unknown - state.causes_before.unknown};
  state.causes += causes;
  const bool stayed = runs_on == cpu || state.passed_over_at == state.queued_at;
  if (!infers_throttling_ || !stayed || causes.idle < kShortestThrottle ||
      state.passed_over_at >= queue.last_idle || state.passed_over_at <= queue.last_gap)
    return;
  Append(thread, Kind::kThrottle, cpu, state.passed_over_at);
  Append(thread, Kind::kUnthrottle, cpu, queue.last_idle);
}

void ScheduleLog::WasAsleep(int thread, Time now) {
  ThreadState& state = ThreadAt(thread);
  if (state.queue != kNoCpu && state.last_change) {
    cpus_[std::exchange(state.queue, kNoCpu)].waiters.erase(thread);
    run_.changes[*state.last_change].kind = Kind::kSleep;
  }
  if (!state.last_change || IsIn(state, Kind::kRunDropped))
    Append(thread, Kind::kSleep, kNoCpu, now);
}

void ScheduleLog::SetPriority(int thread, std::optional<int> priority) {
  if (!priority || thread == kNobody) return;
  ThreadState& state = ThreadAt(thread);
  state.priority = static_cast<int8_t>(
      std::clamp(*priority, 0, kKernelNiceZero + kWeakestNice - 1) - kKernelNiceZero);
  if (state.last_change) run_.changes[*state.last_change].priority = state.priority;
}

void ScheduleLog::RunDropped(int thread, Cpu cpu, Time now) {
  CpuUpTo(cpu, now).doing = &WaitCauses::dropped;
  if (run_.has_dropped_threads) Append(thread, Kind::kRunDropped, cpu, now);
}

void ScheduleLog::GoIdle(Cpu cpu, Time now) {
  CpuState& state = CpuUpTo(cpu, now);
  if (std::exchange(state.doing, &WaitCauses::idle) == &WaitCauses::idle) return;
  if (run_.has_dropped_threads) Append(kNobody, Kind::kIdle, cpu, now);
  absl::erase_if(state.waiters, [&](int thread) {
    ThreadState& waiter = threads_[thread];
    if (!waiter.preempted && now - waiter.queued_at < kWakeUpInFlight) return false;
    waiter.passed_over_at = now;
    return true;
  });
}

void ScheduleLog::OnLoss(Cpu cpu) {
  if (cpu < std::ssize(cpus_) && cpus_[cpu].doing == &WaitCauses::dropped)
    cpus_[cpu].doing = &WaitCauses::unknown;
}

// A trace that was filtered down to one program lacks the switches between other threads. So for
// the totals, a gap after a dropped thread counts as more of the same.
void ScheduleLog::LoseTrack(Cpu cpu, Time since) {
  CpuState& state = CpuUpTo(cpu, since);
  if (state.doing != &WaitCauses::dropped) state.doing = &WaitCauses::unknown;
  if (run_.has_dropped_threads) Append(kNobody, Kind::kUnknown, cpu, since);
  state.last_gap = state.since;
}

void ScheduleLog::Describe(const TaskSpec& task, RecordedRun::Thread& thread) const {
  thread.name = task.name;
  thread.group = task.GroupName();
  const RecordedRun::Thread& parent =
      thread.parent != kNobody ? run_.threads[thread.parent] : thread;
  thread.policy = task.properties.policy.value_or(parent.policy);
  thread.cgroup = task.properties.cgroup.value_or(parent.cgroup);
}

RecordedRun ScheduleLog::Finish(const RecordedHistory& history, const Workload& workload,
                                std::vector<Cpu> cpus, Time origin) {
  run_.cpus = std::move(cpus);
  run_.origin = run_.end = origin;
  run_.unaccounted = history.unaccounted;
  for (const Cpu cpu : run_.cpus) run_.dropped_run += CpuUpTo(cpu, history.end).totals.dropped;
  auto task = workload.tasks.begin();
  for (int index = 0; index < std::ssize(history.threads); ++index) {
    const RecordedThread& record = history.threads[index];
    RecordedRun::Thread& thread = run_.threads.emplace_back(RecordedRun::Thread{
        record.tid, record.name, "", record.parent, record.in_process, record.chosen});
    if (!record.replayed()) continue;
    Describe(*task++, thread);
    const bool still_waits = ThreadAt(index).queue != kNoCpu && !record.exited;
    LeaveQueue(index, kNoCpu, still_waits ? history.end : record.end);
    thread.last_active = record.end;
    thread.wait_causes = threads_[index].causes;
    if (!record.chosen) run_.background_run += record.run;
    if (record.chosen) run_.end = std::max(run_.end, still_waits ? history.end : record.end);
    // The trace may end between a thread's exit and its last switch.
    if (record.exited && !IsIn(threads_[index], Kind::kExit))
      Append(index, Kind::kExit, kNoCpu, record.end);
  }
  // Gaps and throttling are known only afterwards, so their changes were logged late.
  if (!std::ranges::is_sorted(run_.changes, {}, &ScheduleChange::time))
    std::ranges::stable_sort(run_.changes, {}, &ScheduleChange::time);
  return std::move(run_);
}

}  // namespace plugsched
