#include "framework/study/explainer.h"

#include <algorithm>

#include "framework/model/metric.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr size_t kMostRivals = 20;
constexpr size_t kMostReasons = 3;
constexpr size_t kMostHolders = 4;

}  // namespace

// The worst waits can only be those of the tasks with the longest.
Explainer::Explainer(const Topology& topology, const RunResult& result, const std::string& name,
                     size_t most_waits)
    : history_(topology),
      most_waits_(most_waits),
      explanation_{.scheduler = result.scheduler, .task = name} {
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
  history_.Apply(event);
  if (event.kind == EventKind::kExplained) reasons_[IndexOf(event.task)] = text;
  if (event.kind == EventKind::kLockPassed) {
    for (auto& [waiter, open] : open_) {
      if (open.tally.wait.lock && open.mutex == event.value && waiter != event.task)
        open.holder = event.task;
    }
  }
  if (!followed_.contains(event.task)) return;
  switch (event.kind) {
    case EventKind::kRunnable:
      Close(event.task, event.time, event.cpu, true);
      Open(event, history_[event.task].has_run ? "wake-up" : "start");
      break;
    case EventKind::kPreempted: Open(event, "preemption"); break;
    case EventKind::kLockAwaited: {
      OpenWait& open = Open(event, "lock");
      open.tally.wait.lock = LockWait{std::string(text)};
      open.mutex = event.value;
      open.holder = event.other;
      break;
    }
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
             {{.task = task.name, .start = event.time, .after = after, .nice = task.nice}}};
}

void Explainer::OnPause(Time from, Time until, Inspector& inspector) {
  for (auto& [task, open] : open_) {
    open.tally.own.Add(inspector.PriorityOf(task), "", until - from);
    if (open.tally.wait.lock) {
      CountLockWait(open, until - from, inspector);
      continue;
    }
    // All that was said in one instant holds until more is.
    if (!open.said.empty()) open.in_force = std::exchange(open.said, {});
    if (open.in_force.empty()) open.in_force = {reasons_[IndexOf(task)]};
    for (const std::string& reason : open.in_force)
      open.tally.own.reasons.Add(reason, until - from);
    CountCpuWait(task, open.tally, until - from, inspector);
  }
}

// The core does not know on which queue a task waits. So the rivals on all its CPUs are counted,
// and those of the CPU that takes it are kept.
void Explainer::CountCpuWait(TaskId task, WaitTally& tally, Duration length, Inspector& inspector) {
  Cpu idle = kNoCpu;
  for (Cpu cpu = 0; cpu < history_.cpu_count(); ++cpu) {
    if (!history_[task].MayRunOn(cpu)) continue;
    const TaskId rival = history_.RunningOn(cpu);
    if (rival != TaskId::kNone) {
      tally.rivals[{cpu, rival}].Add(inspector.PriorityOf(rival), reasons_[IndexOf(rival)], length);
    } else if (idle == kNoCpu) {
      idle = cpu;
    }
  }
  if (idle != kNoCpu) tally.wait.beside_idle += length;
  if (tally.wait.idle_cpu == kNoCpu) tally.wait.idle_cpu = idle;
}

void Explainer::CountLockWait(OpenWait& open, Duration length, Inspector& inspector) {
  if (!open.tally.wait.lock) return;
  LockWait& lock = *open.tally.wait.lock;
  const TaskHistory& holder = history_[open.holder];
  if (lock.holders.size() < kMostHolders && std::ranges::count(lock.holders, holder.name) == 0) {
    lock.holders.push_back(holder.name);
  }
  if (holder.state != State::kWaiting) {
    (holder.state == State::kRunning ? lock.holder_ran : lock.holder_slept) += length;
    return;
  }
  lock.holder_waited += length;
  open.tally.own.reasons.Add(reasons_[IndexOf(open.holder)], length);
  if (const TaskId rival = history_.RunningOn(holder.cpu); rival != TaskId::kNone) {
    open.tally.rivals[{kNoCpu, rival}].Add(inspector.PriorityOf(rival), reasons_[IndexOf(rival)],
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
  wait.cpu = history_[task].MayRunOn(cpu) ? cpu : history_[task].allowed.First();
  if (!wait.lock)
    std::erase_if(tally.rivals, [&](const auto& entry) { return entry.first.first != wait.cpu; });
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
      tally.own.reasons.Chief(kMostReasons, wait.count > 1 ? wait.length / 5 : Duration(0));
  for (const auto& [place, standing] : tally.rivals) {
    const std::vector<std::string> reason = standing.reasons.Chief(1);
    const TaskHistory& rival = history_[place.second];
    wait.rivals.push_back({rival.name, standing.time, standing.UsualPriority(), rival.nice,
                           reason.empty() ? "" : reason.front()});
  }
  std::ranges::stable_sort(wait.rivals, std::greater(), &Rival::time);
  wait.rivals.resize(std::min(wait.rivals.size(), kMostRivals));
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
