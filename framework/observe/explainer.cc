#include "framework/observe/explainer.h"

#include <algorithm>

#include "framework/model/metric.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr size_t kMaxRivals = 20;
constexpr size_t kMaxReasons = 3;
constexpr size_t kMaxHolders = 4;

}  // namespace

// The worst waits can only be those of the tasks with the longest.
Explainer::Explainer(const Topology& topology, const RunResult& result, const std::string& name,
                     size_t most_waits)
    : history_(topology),
      most_waits_(most_waits),
      stints_(topology.size()),
      explanation_{.scheduler = result.handovers.empty() ? result.scheduler : "the scheduler",
                   .task = name} {
  constexpr size_t kSmallGroup = 16;
  std::vector<const TaskResult*> tasks =
      (name.empty() ? AllTasks(result) : TasksNamed(result, {name})).tasks;
  if (tasks.empty()) return;
  const TaskResult& subject = *std::ranges::max(tasks, {}, &TaskResult::wait);
  explanation_.task = subject.name;
  explanation_.life = subject.run + subject.wait + subject.sleep;
  explanation_.run = subject.run;
  names_ = {subject.name};
  if (name.empty()) return;
  std::ranges::stable_sort(tasks, std::greater(), &TaskResult::longest_wait);
  tasks.resize(std::min(tasks.size(), std::max(most_waits, kSmallGroup)));
  for (const TaskResult* task : tasks) names_.insert(task->name);
}

void Explainer::OnEvent(const Event& event, std::string_view text) {
  if (event.kind == EventKind::kCreated) {
    reasons_.emplace_back();
    if (names_.contains(event.view->name)) followed_.insert(event.task);
  }
  if (const auto open = open_.find(event.task); event.kind == EventKind::kAffinityChanged &&
                                                open != open_.end() &&
                                                !open->second.tally.wait.lock) {
    SettleRivals(event.task, open->second, event.time, event.cpu);
  }
  history_.Apply(event);
  FollowLocks(event);
  if (event.kind == EventKind::kExplained) reasons_[IndexOf(event.task)] = text;
  if (!followed_.contains(event.task)) return;
  switch (event.kind) {
    case EventKind::kRunnable:
      Close(event.task, event.time, event.cpu, true);
      Open(event, history_[event.task].has_run ? "wake-up" : "start");
      break;
    case EventKind::kPreempted: Open(event, "preemption").left = event.cpu; break;
    case EventKind::kLockAwaited:
      Open(event, "lock").tally.wait.lock = LockWait{std::string(text)};
      break;
    case EventKind::kDispatched:
    case EventKind::kResumed: Close(event.task, event.time, event.cpu, true); break;
    case EventKind::kBlocked:
    case EventKind::kExited:
      Close(event.task, event.time, event.cpu, false);
      reasons_[IndexOf(event.task)].clear();
      break;
    case EventKind::kExplained:
      if (const auto open = open_.find(event.task); open != open_.end()) {
        open->second.said.emplace_back(text);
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
  if (open_.empty()) return;
  LogRunners(from, until, inspector);
  for (auto& [task, open] : open_) {
    Wait& wait = open.tally.wait;
    open.tally.own.Add(inspector.PriorityOf(task), "", until - from);
    if (wait.lock) {
      CountLockWait(task, open.tally, until - from, inspector);
      continue;
    }
    // All that was said in one instant holds until more is.
    if (!open.said.empty()) {
      SettleReasons(open, from);
      open.in_force = std::exchange(open.said, {});
    }
    if (open.in_force.empty()) open.in_force = {reasons_[IndexOf(task)]};
    const TaskHistory& waiter = history_[task];
    const auto idle = std::ranges::find_if(idle_, [&](Cpu cpu) { return waiter.MayRunOn(cpu); });
    if (idle == idle_.end()) continue;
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
    if (stints_[cpu].full()) {
      for (auto& [task, open] : open_) {
        if (!open.tally.wait.lock && history_[task].MayRunOn(cpu)) CountStints(open, cpu);
      }
      stints_[cpu].Clear();
    }
    stints_[cpu].Add(runner, inspector.PriorityOf(runner), reasons_[IndexOf(runner)], from, until);
  }
}

void Explainer::CountStints(OpenWait& open, Cpu cpu) const {
  for (const StintLog::Stint& stint : stints_[cpu].Since(open.rivals_since)) {
    open.tally.rivals[{cpu, stint.task}].Add(stint.priority, stint.reason,
                                             stint.end - std::max(stint.start, open.rivals_since));
  }
}

// The core does not know on which queue a task waits. It is taken to be that of the CPU which
// preempted it, or else of the one that runs it next.
void Explainer::SettleRivals(TaskId task, OpenWait& open, Time now, Cpu next) const {
  if (now == open.rivals_since) return;
  const TaskHistory& waiter = history_[task];
  Cpu cpu = open.left != kNoCpu && waiter.MayRunOn(open.left) ? open.left : next;
  if (!waiter.MayRunOn(cpu)) cpu = waiter.allowed.First();
  CountStints(open, cpu);
  std::map<std::pair<Cpu, TaskId>, Standing> settled;
  for (const auto& [place, standing] : open.tally.rivals) {
    if (place.first == cpu || place.first == kNoCpu)
      settled[{kNoCpu, place.second}].Merge(standing);
  }
  open.tally.rivals = std::move(settled);
  Wait& wait = open.tally.wait;
  if (now - open.rivals_since >= open.rivals_since - wait.start) wait.cpu = cpu;
  open.rivals_since = now;
}

void Explainer::SettleReasons(OpenWait& open, Time now) {
  const Duration length = now - std::exchange(open.in_force_since, now);
  for (const std::string& reason : open.in_force) open.tally.own.reasons.Add(reason, length);
}

// A holder that itself waits for a lock stands for that lock's holder.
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
    SettleReasons(closed.mapped(), now);
    SettleRivals(task, closed.mapped(), now, cpu);
  }
  if (wait.task == explanation_.task) {
    WaitTally& total = wait.lock ? for_locks_ : for_cpu_;
    total.Merge(tally);
    total.wait.nice = wait.nice;
  }
  std::vector<Wait>& worst = explanation_.worst;
  const auto place = std::ranges::upper_bound(worst, wait.length, std::greater(), &Wait::length);
  if (static_cast<size_t>(place - worst.begin()) >= most_waits_) return;
  worst.insert(place, Summary(tally));
  if (worst.size() > most_waits_) worst.pop_back();
}

Wait Explainer::Summary(const WaitTally& tally) const {
  Wait wait = tally.wait;
  wait.priority = tally.own.UsualPriority();
  wait.reasons =
      tally.own.reasons.Chief(kMaxReasons, wait.count > 1 ? wait.length / 5 : Duration(0));
  for (const auto& [place, standing] : tally.rivals) {
    const std::vector<std::string> reason = standing.reasons.Chief(1);
    const TaskHistory& rival = history_[place.second];
    wait.rivals.push_back({rival.name, standing.time, standing.UsualPriority(), rival.nice,
                           reason.empty() || rival.policy.realtime() ? "" : reason.front(),
                           rival.policy.realtime()});
  }
  std::ranges::stable_sort(wait.rivals, std::greater(), &Rival::time);
  wait.rival_count = std::ssize(wait.rivals);
  wait.rivals.resize(std::min(wait.rivals.size(), kMaxRivals));
  return wait;
}

Explanation Explainer::Finish(Time end) {
  for (const TaskId task : followed_) Close(task, end, history_[task].cpu, false);
  for_cpu_.wait.task = for_locks_.wait.task = explanation_.task;
  explanation_.for_cpu = Summary(for_cpu_);
  explanation_.for_locks = Summary(for_locks_);
  return explanation_;
}

}  // namespace plugsched
