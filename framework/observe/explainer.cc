#include "framework/observe/explainer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "framework/model/metric.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr size_t kMaxRivals = 20;
constexpr size_t kMaxReasons = 3;
constexpr size_t kMaxHolders = 4;

}  // namespace

// Of a large group, only the tasks with the longest single waits are followed, because no other
// task can have one of the worst waits.
Explainer::Explainer(const Topology& topology, const RunResult& result,
                     const std::vector<std::string>& names, size_t max_waits)
    : history_(topology, result.knows_cgroups),
      max_waits_(max_waits),
      recorded_(IsRecorded(result)),
      run_logs_(topology.size()),
      explanation_{.scheduler = result.handovers.empty() ? result.Name() : "the scheduler",
                   .task = absl::StrJoin(names, " + ")} {
  constexpr size_t kSmallGroup = 16;
  std::vector<const TaskResult*> tasks = TasksNamed(result, names).tasks;
  if (tasks.empty()) return;
  const TaskResult& worst = *std::ranges::max(tasks, {}, &TaskResult::wait);
  explanation_.task = worst.name;
  explanation_.life = worst.run + worst.wait + worst.sleep;
  explanation_.run = worst.run;
  explanation_.longest_wait = worst.longest_wait;
  explanation_.unfinished_wait = worst.unfinished_wait;
  names_ = {worst.name};
  if (names.empty()) return;
  std::ranges::stable_sort(tasks, std::greater(), &TaskResult::longest_wait);
  tasks.resize(std::min(tasks.size(), std::max(max_waits, kSmallGroup)));
  for (const TaskResult* task : tasks) names_.insert(task->name);
}

void Explainer::OnEvent(const Event& event, std::string_view text) {
  if (event.kind == EventKind::kCreated) {
    reasons_.emplace_back();
    if (names_.contains(event.view->name) && static_cast<Bystander>(event.value) == Bystander::kNo)
      followed_.insert(event.task);
  }
  CloseIfRunning(event.task, event.time);
  if (const auto open = open_.find(event.task); event.kind == EventKind::kAffinityChanged &&
                                                open != open_.end() && open->second.is_queued()) {
    SettleRivals(event.task, open->second, event.time, event.cpu);
  }
  history_.Apply(event, text);
  FollowLocks(event);
  if (event.kind == EventKind::kExplained) reasons_[IndexOf(event.task)] = text;
  if (!followed_.contains(event.task)) return;
  switch (event.kind) {
    case EventKind::kRunnable:
      Close(event.task, event.time, event.cpu, true);
      Open(event, history_[event.task].has_run || (recorded_ && event.value == kRecordedWakeUp)
                      ? "wake-up"
                      : "start");
      [[fallthrough]];
    case EventKind::kAffinityChanged:
      if (recorded_ && open_.contains(event.task)) open_[event.task].queued_on = event.cpu;
      break;
    case EventKind::kPreempted: {
      // If the switch to the task is cut short, the same wait goes on.
      OpenWait& open = open_.contains(event.task) ? open_[event.task] : Open(event, "preemption");
      EndSwitch(open, event.time);
      open.queued_on = event.cpu;
      break;
    }
    case EventKind::kLockAwaited:
      Open(event, "lock").tally.wait.lock = LockWait{std::string(text)};
      break;
    case EventKind::kDispatched:
    case EventKind::kResumed: BeginSwitch(event); break;
    case EventKind::kThrottled:
      if (open_.contains(event.task)) BeginThrottle(event, open_[event.task]);
      break;
    case EventKind::kUnthrottled:
      if (open_.contains(event.task)) EndThrottle(event.task, open_[event.task], event.time);
      break;
    case EventKind::kBlocked:
    case EventKind::kExited:
      Close(event.task, event.time, event.cpu, false);
      reasons_[IndexOf(event.task)].clear();
      break;
    case EventKind::kExplained:
      if (const auto open = open_.find(event.task); open != open_.end()) {
        open->second.new_reasons.emplace_back(text);
      }
      break;
    default: break;
  }
}

Explainer::OpenWait& Explainer::Open(const Event& event, const char* after) {
  const TaskHistory& task = history_[event.task];
  return open_[event.task] = {
             {{.task = task.name, .start = event.time, .after = after, .nice = task.nice}},
             {},
             {},
             event.time,
             event.time};
}

// From here on the task has a CPU, so no rival and no reason of the plugin's keeps it waiting.
void Explainer::BeginSwitch(const Event& event) {
  const auto found = open_.find(event.task);
  if (found == open_.end()) return;
  OpenWait& open = found->second;
  EndThrottle(event.task, open, event.time);
  SettleReasons(open, event.time);
  SettleRivals(event.task, open, event.time, event.cpu);
  if (open.tally.wait.cpu == kNoCpu) open.tally.wait.cpu = event.cpu;
  open.current_reasons.clear();
  open.runs_from = event.time + Duration(event.value);
  CloseIfRunning(event.task, event.time);
}

void Explainer::EndSwitch(OpenWait& open, Time now) {
  if (std::exchange(open.runs_from, kNever) == kNever) return;
  open.tally.wait.switching += now - std::exchange(open.rivals_since, now);
}

// From here on the task may not run, whatever else runs and whatever the plugin thinks of it.
void Explainer::BeginThrottle(const Event& event, OpenWait& open) {
  if (!open.is_queued()) return;
  SettleReasons(open, event.time);
  SettleRivals(event.task, open, event.time, event.cpu);
  Wait& wait = open.tally.wait;
  if (wait.start == event.time && wait.after == "preemption") wait.after = "throttling";
  open.current_reasons.clear();
  if (!recorded_) open.queued_on = kNoCpu;
  open.throttled = true;
}

void Explainer::EndThrottle(TaskId task, OpenWait& open, Time now) const {
  if (!std::exchange(open.throttled, false) || now == open.rivals_since) return;
  open.tally.wait.throttles.by_reason[history_[task].throttle_reason] +=
      now - std::exchange(open.rivals_since, now);
  open.current_since = now;
}

// No event marks the end of a switch, so the wait is closed when the task is next looked at.
void Explainer::CloseIfRunning(TaskId task, Time now) {
  const auto open = open_.find(task);
  if (open != open_.end() && open->second.runs_from <= now)
    Close(task, open->second.runs_from, history_[task].cpu, true);
}

void Explainer::FollowLocks(const Event& event) {
  if (event.kind == EventKind::kLockAwaited) {
    awaited_[event.task] = event.value;
    holders_[event.value] = event.other;
  }
  if (event.kind == EventKind::kLockPassed) holders_[event.value] = event.task;
  if (event.kind == EventKind::kRunnable || event.kind == EventKind::kExited)
    awaited_.erase(event.task);
}

void Explainer::OnPause(Time from, Time until, Inspector& inspector) {
  for (auto open = open_.begin(); open != open_.end();) CloseIfRunning((open++)->first, from);
  if (open_.empty()) return;
  LogRunners(from, until, inspector);
  for (auto& [task, open] : open_) {
    Wait& wait = open.tally.wait;
    open.tally.own.Add(inspector.PriorityOf(task), "", std::min(until, open.runs_from) - from);
    if (open.runs_from != kNever || open.throttled) {
      open.new_reasons.clear();
      continue;
    }
    if (wait.lock) {
      CountLockWait(task, open.tally, until - from, inspector);
      continue;
    }
    // All the reasons given at one instant apply until the plugin gives new ones.
    if (!open.new_reasons.empty()) {
      SettleReasons(open, from);
      open.current_reasons = std::exchange(open.new_reasons, {});
    }
    if (open.current_reasons.empty()) open.current_reasons = {reasons_[IndexOf(task)]};
    const TaskHistory& waiter = history_[task];
    const auto idle = std::ranges::find_if(idle_, [&](Cpu cpu) { return waiter.MayRunOn(cpu); });
    if (idle == idle_.end() || history_.MayBeBarred(waiter)) continue;
    wait.beside_idle += until - from;
    if (wait.idle_cpu == kNoCpu) wait.idle_cpu = *idle;
  }
}

void Explainer::LogRunners(Time from, Time until, Inspector& inspector) {
  idle_.clear();
  for (Cpu cpu = 0; cpu < history_.cpu_count(); ++cpu) {
    const TaskId runner = history_.RunningOn(cpu);
    if (runner == TaskId::kNone) {
      idle_.push_back(cpu);
      continue;
    }
    if (run_logs_[cpu].full()) {
      for (auto& [task, open] : open_) {
        if (open.is_queued() && history_[task].MayRunOn(cpu)) CountRivalsOn(open, cpu);
      }
      run_logs_[cpu].Clear();
    }
    run_logs_[cpu].Add(runner, inspector.PriorityOf(runner), reasons_[IndexOf(runner)], from,
                       until);
  }
}

void Explainer::CountRivalsOn(OpenWait& open, Cpu cpu) const {
  for (const RunLog::Interval& interval : run_logs_[cpu].Since(open.rivals_since)) {
    open.tally.rivals[{cpu, interval.task}].Add(
        interval.priority, interval.reason,
        interval.end - std::max(interval.start, open.rivals_since));
  }
}

// Decides on which CPU the task has been waiting, and keeps only the rivals that ran there. Only
// the plugin knows which run queue holds a task, so this assumes the CPU on which the task was
// preempted, or else the CPU that runs the task next.
void Explainer::SettleRivals(TaskId task, OpenWait& open, Time now, Cpu next) const {
  if (now == open.rivals_since) return;
  const TaskHistory& waiter = history_[task];
  Cpu cpu = open.queued_on != kNoCpu && waiter.MayRunOn(open.queued_on) ? open.queued_on : next;
  if (!waiter.MayRunOn(cpu)) cpu = waiter.allowed.First();
  CountRivalsOn(open, cpu);
  std::map<std::pair<Cpu, TaskId>, TimeTally> settled;
  for (const auto& [place, times] : open.tally.rivals) {
    if (place.first == cpu || place.first == kNoCpu) settled[{kNoCpu, place.second}].Merge(times);
  }
  open.tally.rivals = std::move(settled);
  Wait& wait = open.tally.wait;
  if (now - open.rivals_since >= open.rivals_since - wait.start - wait.throttles.total())
    wait.cpu = cpu;
  open.rivals_since = now;
}

void Explainer::SettleReasons(OpenWait& open, Time now) {
  const Duration length = now - std::exchange(open.current_since, now);
  for (const std::string& reason : open.current_reasons) open.tally.own.reasons.Add(reason, length);
}

// If the holder is itself waiting for a lock, the time is put down to the holder at the end of that
// chain.
void Explainer::CountLockWait(TaskId task, WaitTally& tally, Duration length,
                              Inspector& inspector) {
  if (!tally.wait.lock) return;
  LockWait& lock = *tally.wait.lock;
  TaskId last = task;
  for (size_t links = 0; awaited_.contains(last) && links < awaited_.size(); ++links) {
    last = holders_[awaited_[last]];
    std::vector<std::string>& names = links == 0 ? lock.holders : lock.further_holders;
    const std::string& name = history_[last].name;
    if (names.size() < kMaxHolders && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  const TaskHistory& holder = history_[last];
  if (holder.state == State::kThrottled) {
    lock.holder_waited += length;
    tally.wait.throttles.by_reason[holder.throttle_reason] += length;
    return;
  }
  if (holder.state != State::kWaiting) {
    (holder.state == State::kRunning ? lock.holder_ran : lock.holder_slept) += length;
    return;
  }
  lock.holder_waited += length;
  tally.own.reasons.Add(reasons_[IndexOf(last)], length);
  if (const TaskId rival = history_.RunningOn(holder.cpu); rival != TaskId::kNone) {
    tally.rivals[{kNoCpu, rival}].Add(inspector.PriorityOf(rival), reasons_[IndexOf(rival)],
                                      length);
  }
}

void Explainer::Close(TaskId task, Time now, Cpu cpu, bool ended) {
  auto closed = open_.extract(task);
  if (closed.empty() || closed.mapped().tally.wait.start == now) return;
  WaitTally& tally = closed.mapped().tally;
  Wait& wait = tally.wait;
  wait.length = now - wait.start;
  wait.ended = ended;
  if (wait.lock) wait.cpu = cpu;
  if (!wait.lock) {
    tally.queued = task;
    EndThrottle(task, closed.mapped(), now);
    EndSwitch(closed.mapped(), now);
    SettleReasons(closed.mapped(), now);
    SettleRivals(task, closed.mapped(), now, cpu);
    if (wait.cpu == kNoCpu) wait.cpu = cpu;
  }
  if (wait.task == explanation_.task) {
    WaitTally& total = wait.lock ? for_locks_ : for_cpu_;
    total.Merge(tally);
    total.wait.nice = wait.nice;
  }
  if (is_wanted_ && !is_wanted_(wait)) return;
  std::vector<Wait>& worst = explanation_.worst;
  const auto place = std::ranges::upper_bound(worst, wait.length, std::greater(), &Wait::length);
  if (static_cast<size_t>(place - worst.begin()) >= max_waits_) return;
  worst.insert(place, Summary(tally));
  if (worst.size() > max_waits_) worst.pop_back();
}

Wait Explainer::Summary(const WaitTally& tally) const {
  Wait wait = tally.wait;
  wait.priority = tally.own.UsualPriority();
  wait.reasons =
      tally.own.reasons.Heaviest(kMaxReasons, wait.count > 1 ? wait.length / 5 : Duration(0));
  RecordedWait parts{.own_cpu_idle = wait.length - wait.throttles.total()};
  for (const auto& [place, times] : tally.rivals) {
    const std::vector<std::string> reason = times.reasons.Heaviest(1);
    const TaskHistory& rival = history_[place.second];
    parts.own_cpu_idle -= times.time;
    if (rival.bystander == Bystander::kDropped) parts.behind_dropped += times.time;
    if (rival.bystander == Bystander::kGap) {
      parts.unknown += times.time;
      continue;
    }
    wait.rivals.push_back(
        {rival.name, times.time, times.UsualPriority(), rival.nice,
         reason.empty() || rival.policy.ahead_of_plugin() ? "" : reason.front(),
         rival.policy.realtime(), rival.policy.deadline(),
         tally.queued == TaskId::kNone ? "" : history_.WeightsText(history_[tally.queued], rival)});
  }
  if (recorded_) wait.recorded = parts;
  std::ranges::stable_sort(wait.rivals, std::greater(), &Rival::time);
  wait.rival_count = std::ssize(wait.rivals);
  wait.rivals.resize(std::min(wait.rivals.size(), kMaxRivals));
  return wait;
}

Explanation Explainer::Finish(Time end) {
  for (const TaskId task : followed_) {
    CloseIfRunning(task, end);
    Close(task, end, history_[task].cpu, false);
  }
  for_cpu_.wait.task = for_locks_.wait.task = explanation_.task;
  explanation_.for_cpu = Summary(for_cpu_);
  explanation_.for_locks = Summary(for_locks_);
  return explanation_;
}

}  // namespace plugsched
