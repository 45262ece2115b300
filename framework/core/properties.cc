// Changes to a task's nice value, policy, affinity and inherited priority, and the moves between
// scheduling classes that they cause.
#include <algorithm>
#include <utility>

#include "framework/core/core.h"

namespace plugsched {
namespace {

int RealtimePriorityOf(const Task& task, Policy policy) {
  int priority = policy.realtime_priority;
  for (const Task& lender : task.lenders) priority = std::max(priority, lender.realtime_priority);
  return priority;
}

// Mirrors the list of lenders in the plugin's view.
void PublishLenders(Task& holder) {
  const ps_task** link = &holder.view.first_lender;
  for (Task& lender : holder.lenders) {
    *link = &lender.view;
    link = &lender.view.next_lender;
  }
  *link = nullptr;
}

}  // namespace

void Core::Rename(TaskId id, std::string name, int group) {
  tasks_.Rename(tasks_[id], std::move(name), group);
  Record(EventKind::kRenamed, tasks_[id]);
}

void Core::Renice(TaskId id, int nice, TaskId by) {
  Task& task = tasks_[id];
  const int old_nice =
      std::exchange(task.view.nice, std::clamp(nice, kStrongestNice, kWeakestNice));
  if (old_nice == task.view.nice) return;
  Record(EventKind::kReniced, task, task.view.nice);
  NotifyChange(task, PS_CHANGE_NICE, by, old_nice);
  ReviewLoans(task.lends_to);
}

void Core::SetPolicy(TaskId id, Policy policy, TaskId by) {
  Task& task = tasks_[id];
  if (task.policy == policy) return;
  const bool moving = LeaveClass(task, policy);
  const ps_policy old_kind = std::exchange(task.policy, policy).kind;
  task.view.policy = policy.kind;
  task.view.realtime_priority = policy.realtime_priority;
  Record(EventKind::kPolicyChanged, task, policy.kind);
  if (old_kind != policy.kind) NotifyChange(task, PS_CHANGE_POLICY, by, old_kind);
  if (moving) JoinClass(task);
  ReviewLoans(task.lends_to);
}

void Core::SetAffinity(TaskId id, const CpuSet& allowed, TaskId by) {
  Task& task = tasks_[id];
  if (task.view.restricted != 0 ? allowed == task.allowed : allowed.Count() == cpus_.size()) return;
  Restrict(task, allowed);
  Record(EventKind::kAffinityChanged, task, allowed.Count());
  NotifyChange(task, PS_CHANGE_AFFINITY, by);
  if (task.ahead_of_plugin()) placement_due_ = true;
  if (!task.running() || task.MayRunOn(task.view.cpu)) return;
  if (task.task_class == TaskClass::kPlugin) {
    cpus_.RequestPick(task.view.cpu, PS_PICK_HARD);
  } else {
    Requeue(task, QueueEnd::kFront);
  }
}

void Core::SetAttribute(TaskId id, AttributeValue attribute, TaskId by) {
  Task& task = tasks_[id];
  const int64_t old_value = std::exchange(task.attributes[attribute.index], attribute.value);
  if (old_value == attribute.value) return;
  NotifyChange(task, PS_CHANGE_ATTRIBUTE, by, old_value, attribute.index);
}

void Core::Restrict(Task& task, const CpuSet& allowed) {
  const bool restricted = allowed.Count() < cpus_.size();
  task.allowed = restricted ? allowed : CpuSet();
  task.view.restricted = restricted ? 1 : 0;
  task.view.allowed = (restricted ? task.allowed.span() : cpus_.all()).raw();
}

void Core::NotifyChange(Task& task, ps_change change, TaskId by, int64_t old_value, int attribute) {
  decisions_since_progress_ = 0;
  if (plugin_->hooks().task_changed != nullptr) {
    const Task* actor = by != TaskId::kNone ? &tasks_[by] : &task;
    const ps_change_event event{sizeof(event),   change,    &task.view,
                                actor->view.cpu, attribute, old_value};
    plugin_->Call("task_changed", plugin_->hooks().task_changed, &event);
  } else if (task.view.state == PS_TASK_WAITING && change != PS_CHANGE_LENDERS) {
    Withdraw(task, PS_DEQUEUE_LEFT, RunState::kRunnable);
    Admit(task, {});
  }
}

// Takes the task out of its class if `policy` and the task's lenders give it another class or
// another place in the same class. Returns true if so, and the caller must then call JoinClass.
bool Core::LeaveClass(Task& task, Policy policy) {
  const int priority = RealtimePriorityOf(task, policy);
  const TaskClass task_class = classes_.ClassFor(policy, priority);
  if (task_class == task.task_class && priority == task.realtime_priority &&
      (task_class == TaskClass::kPlugin || classes_[task_class].KeepsPlace(task, policy))) {
    return false;
  }
  if (task.runnable()) Withdraw(task, PS_DEQUEUE_LEFT, RunState::kRunnable);
  task.view.state = PS_TASK_AWAY;
  return true;
}

void Core::JoinClass(Task& task) {
  const int old_priority =
      std::exchange(task.realtime_priority, RealtimePriorityOf(task, task.policy));
  task.task_class = classes_.ClassFor(task.policy, task.realtime_priority);
  if (!task.runnable()) return;
  if (task.task_class == TaskClass::kPlugin) {
    Admit(task, {});
  } else {
    QueueInClass(task, classes_[task.task_class].EndAfterChange(task, old_priority));
  }
}

void Core::Lend(std::span<const TaskId> waiters, TaskId holder_id) {
  if (waiters.empty()) return;
  Task* holder = Living(holder_id);
  Task* former = tasks_[waiters.front()].lends_to;
  if (former == holder) return;
  for (const TaskId id : waiters) {
    Task& waiter = tasks_[id];
    if (waiter.lends_to != nullptr) waiter.lends_to->lenders.Remove(waiter);
    waiter.lends_to = holder;
    waiter.view.next_lender = nullptr;
    if (holder != nullptr) holder->lenders.PushFront(waiter);
    Record(EventKind::kLent, waiter, 0, holder != nullptr ? holder_id : TaskId::kNone);
  }
  if (former != nullptr) PublishLenders(*former);
  if (holder != nullptr) PublishLenders(*holder);
  ReviewLoans(former);
  ReviewLoans(holder);
}

// The holder's lenders have changed. Updates the inherited priority of the holder, then of the task
// that the holder lends to, and so on along the chain of locks.
void Core::ReviewLoans(Task* holder) {
  for (Task* task = holder; task != nullptr && !task->on_chain; task = task->lends_to) {
    task->on_chain = true;
    const bool moving = LeaveClass(*task, task->policy);
    NotifyChange(*task, PS_CHANGE_LENDERS, TaskId::kNone);
    if (moving) JoinClass(*task);
  }
  for (Task* task = holder; task != nullptr && task->on_chain; task = task->lends_to) {
    task->on_chain = false;
  }
}

}  // namespace plugsched
