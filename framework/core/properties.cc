// Changes to a task's nice value, policy, affinity and inherited priority, and the moves between
// scheduling classes that they cause.
#include <algorithm>
#include <utility>

#include "framework/core/cgroup_table.h"
#include "framework/core/core.h"
#include "framework/core/deadline_admission.h"
#include "framework/core/loans.h"
#include "framework/core/throttler.h"

namespace plugsched {
namespace {

int RealtimePriorityOf(const Task& task, Policy policy) {
  const Task* lender = Loans::MostUrgentLender(task);
  return std::max(OwnPriority(policy), lender != nullptr ? lender->realtime_priority : 0);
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
  NotifyChange(task, {.change = PS_CHANGE_NICE, .old_value = old_nice}, by);
  ReviewLoans(Loans::HolderFor(task));
}

void Core::SetPolicy(TaskId id, Policy policy, TaskId by) {
  Task& task = tasks_[id];
  if (task.policy == policy) return;
  const bool moving = LeaveClass(task, policy);
  if (admission_ != nullptr && task.policy.deadline())
    admission_->Free(task, now(), policy.deadline());
  const ps_policy old_kind = std::exchange(task.policy, policy).kind;
  if (admission_ != nullptr && policy.deadline()) admission_->Reserve(task);
  PublishPolicy(task);
  Record(EventKind::kPolicyChanged, task, policy.kind);
  if (old_kind != policy.kind)
    NotifyChange(task, {.change = PS_CHANGE_POLICY, .old_value = old_kind}, by);
  if (moving) JoinClass(task);
  ReviewLoans(Loans::HolderFor(task));
}

void Core::PublishPolicy(Task& task) {
  const Policy& policy = task.policy;
  task.view.policy = policy.kind;
  task.view.realtime_priority = policy.realtime_priority;
  task.view.runtime_ns = policy.reservation.runtime.count();
  task.view.deadline_ns = policy.reservation.deadline.count();
  task.view.period_ns = policy.reservation.period.count();
}

void Core::SetAffinity(TaskId id, const CpuSet& allowed, TaskId by) {
  tasks_[id].affinity = allowed;
  UpdateAllowedCpus(tasks_[id], by);
}

// The task's affinity or its cgroup's CPUs may have changed.
void Core::UpdateAllowedCpus(Task& task, TaskId by) {
  if (!Restrict(task)) return;
  if (task.task_class != TaskClass::kPlugin) classes_[task.task_class].OnAffinityChanged(task);
  Record(EventKind::kAffinityChanged, task, CpuSpan(task.view.allowed).Count());
  NotifyChange(task, {.change = PS_CHANGE_AFFINITY}, by);
  if (task.parked) JoinQuota(task, LeaveQuota(task));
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
  NotifyChange(
      task, {.change = PS_CHANGE_ATTRIBUTE, .attribute = attribute.index, .old_value = old_value},
      by);
}

// Allows the task the part of its affinity that lies within its cgroup's CPUs, or all of those CPUs
// if no part does. Returns whether that is a change.
bool Core::Restrict(Task& task) {
  const Cgroup& cgroup = *task.cgroup;
  CpuSet allowed = task.affinity;
  if (cgroup.restricts_cpus) {
    for (const Cpu cpu : task.affinity) allowed.Assign(cpu, cgroup.cpus.Contains(cpu));
    if (allowed.empty()) allowed = cgroup.cpus;
  }
  const bool restricted = !allowed.empty() && allowed.Count() < cpus_.size();
  if (restricted ? allowed == task.allowed : task.view.restricted == 0) return false;
  task.allowed = restricted ? std::move(allowed) : CpuSet();
  task.view.restricted = restricted ? 1 : 0;
  task.view.allowed = (restricted ? task.allowed.span() : cpus_.all()).raw();
  return true;
}

// `event` says what has changed. This fills in the rest.
void Core::NotifyChange(Task& task, ps_change_event event, TaskId by) {
  decisions_since_progress_ = 0;
  if (plugin_->hooks().task_changed != nullptr) {
    event.size = sizeof(event);
    event.task = &task.view;
    event.cpu = (by != TaskId::kNone ? tasks_[by] : task).view.cpu;
    plugin_->Call("task_changed", plugin_->hooks().task_changed, &event);
  } else if (task.view.state == PS_TASK_WAITING && event.change != PS_CHANGE_LENDERS) {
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
  if (task.task_class != TaskClass::kPlugin) classes_[task.task_class].OnLeave(task);
  task.view.state = PS_TASK_AWAY;
  return true;
}

void Core::JoinClass(Task& task) {
  const int old_priority =
      std::exchange(task.realtime_priority, RealtimePriorityOf(task, task.policy));
  task.task_class = classes_.ClassFor(task.policy, task.realtime_priority);
  if (task.task_class != TaskClass::kPlugin) classes_[task.task_class].OnJoin(task);
  Loans::UpdateUrgency(task);
  if (task.realtime_priority != old_priority)
    host_.OnPriorityChanged(task.id(), task.realtime_priority);
  JoinQuota(task, /*enqueue=*/false);
  if (!task.runnable()) return;
  if (task.task_class == TaskClass::kPlugin) {
    EnqueueInClass(task, {});
  } else {
    QueueInClass(task, classes_[task.task_class].EndAfterChange(task, old_priority));
  }
}

}  // namespace plugsched
