#include "framework/observe/priority_poller.h"

namespace plugsched {

void PriorityPoller::Note(const Event& event) {
  if (event.kind == EventKind::kCreated) known_.emplace_back();
  touched_.push_back(event.task);
  if (event.kind == EventKind::kLockAwaited) {
    awaited_lock_[event.task] = event.value;
    holder_[event.value] = event.other;
  } else if (event.kind == EventKind::kLockPassed) {
    awaited_lock_.erase(event.task);
    holder_[event.value] = event.task;
  } else if (event.kind == EventKind::kLent) {
    TouchHolders(event.other);
  }
}

// A loan can raise the priority of every holder along a chain of locks. In a deadlock the chain is
// a ring, so the walk ends after as many steps as there are locks.
void PriorityPoller::TouchHolders(TaskId holder) {
  for (size_t steps = 0; holder != TaskId::kNone && steps <= holder_.size(); ++steps) {
    touched_.push_back(holder);
    const auto awaited = awaited_lock_.find(holder);
    holder = awaited != awaited_lock_.end() ? holder_[awaited->second] : TaskId::kNone;
  }
}

void PriorityPoller::Poll(const History& history, Time now, Inspector& inspector,
                          const std::function<void(TaskId, int)>& changed) {
  constexpr Duration kBetweenScans = std::chrono::milliseconds(20);
  constexpr size_t kTasksPerEvent = 8;  // limits the cost of scans when there are many tasks
  const auto ask = [&](TaskId task) {
    if (task == TaskId::kNone || history[task].state == TaskHistory::State::kGone) return;
    const int priority = inspector.PriorityOf(task);
    if (known_[IndexOf(task)] == priority) return;
    known_[IndexOf(task)] = priority;
    changed(task, priority);
  };
  events_since_scan_ += 1 + touched_.size();
  for (const TaskId task : touched_) ask(task);
  touched_.clear();
  for (Cpu cpu = 0; cpu < history.cpu_count(); ++cpu) ask(history.RunningOn(cpu));
  if (now < next_scan_ || events_since_scan_ * kTasksPerEvent < known_.size()) return;
  next_scan_ = now + kBetweenScans;
  events_since_scan_ = 0;
  for (int index = 0; index < std::ssize(known_); ++index) ask(static_cast<TaskId>(index));
}

}  // namespace plugsched
