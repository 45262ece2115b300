// The Throttler's dealings with tasks: where each one waits, and whether it is parked.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "framework/core/core.h"
#include "framework/core/throttler.h"

namespace plugsched {

bool Throttler::Parks(const Task& task) const {
  return task.task_class != TaskClass::kPlugin ||
         core_.plugin_->hooks().cgroup_throttled == nullptr;
}

void Throttler::List(Task& task, Cpu cpu) {
  task.queued_on = cpu;
  task.cgroup->limited->quota->cpus[cpu].tasks.PushBack(task);
  if (!Parks(task)) return;
  for (Cgroup* cgroup = task.cgroup->limited; cgroup != nullptr; cgroup = cgroup->next_limited())
    ++cgroup->quota->cpus[cpu].parkable_tasks;
}

void Throttler::Unlist(Task& task) {
  const Cpu cpu = task.queued_on;
  task.cgroup->limited->quota->cpus[cpu].tasks.Remove(task);
  if (!Parks(task)) return;
  for (Cgroup* cgroup = task.cgroup->limited; cgroup != nullptr; cgroup = cgroup->next_limited()) {
    --cgroup->quota->cpus[cpu].parkable_tasks;
    ReturnSlack(*cgroup, cpu);
  }
}

void Throttler::Add(Task& task) {
  List(task, task.view.cpu);
  if (!task.running()) return;
  OnRun(task);
  DrawFor(task, task.view.cpu);
}

// Returns whether every quota above the task now has time on the CPU.
bool Throttler::DrawFor(const Task& task, Cpu cpu) {
  bool has_time = true;
  for (Cgroup* cgroup = task.cgroup->limited; cgroup != nullptr; cgroup = cgroup->next_limited()) {
    DrawIfEmpty(*cgroup, cpu);
    has_time = has_time && cgroup->quota->cpus[cpu].balance > Duration(0);
  }
  return has_time;
}

bool Throttler::Remove(Task& task) {
  if (task.running()) OnStop(task);
  Unlist(task);
  core_.MarkUnthrottled(task);
  return std::exchange(task.parked, false);
}

void Throttler::SetQueuedOn(Task& task, Cpu cpu) {
  if (Parks(task)) return;
  Unlist(task);
  List(task, cpu);
  if (!task.running()) ReviewWait(task);
}

// Notes whether the wait of a task that the plugin holds is now throttled time.
void Throttler::ReviewWait(Task& task) {
  const Cgroup* cause = task.cgroup->ThrottledAncestorOn(task.queued_on);
  if (cause != nullptr) {
    core_.MarkThrottled(task, cause->view.id, cause->quota->reason);
  } else {
    core_.MarkUnthrottled(task);
  }
}

bool Throttler::Permit(Task& task, Cpu cpu) {
  const Cgroup* throttled = task.cgroup->ThrottledAncestorOn(cpu);
  if (throttled != nullptr && !Parks(task)) {
    core_.plugin_->Fault(absl::StrCat("pick for CPU ", cpu, " named task ", Quoted(task.view.name),
                                      ", whose cgroup ", Quoted(throttled->view.path),
                                      " is throttled there"));
    return false;
  }
  if (task.queued_on != cpu) {
    Unlist(task);
    List(task, cpu);
    core_.MarkUnthrottled(task);
  }
  if (DrawFor(task, cpu)) return true;

  if (!Parks(task)) core_.EnqueueDisplaced(task, cpu);
  ThrottleExhausted();
  if (!Parks(task)) return false;
  if (!task.cgroup->IsThrottledOn(cpu)) return true;
  task.view.cpu = cpu;
  Park(task, /*was_running=*/false);
  return false;
}

// Takes a task that has just stopped, or has just been picked, from its class.
void Throttler::Park(Task& task, bool was_running) {
  const Cpu cpu = task.view.cpu;
  task.parked = true;
  task.was_cut_off = was_running;
  auto& tasks = task.cgroup->limited->quota->cpus[cpu].tasks;
  tasks.Remove(task);
  tasks.PushBack(task);
  for (Cgroup* cgroup = task.cgroup->limited; cgroup != nullptr; cgroup = cgroup->next_limited())
    StartThrottledTime(*cgroup, cpu);
  ReviewWait(task);
  core_.DequeueFromClass(task, PS_DEQUEUE_LEFT, /*was_running=*/true);
}

// The cgroup has been throttled or unthrottled on the CPU.
void Throttler::ReviewTasksBeneath(Cgroup& cgroup, Cpu cpu) {
  if (cgroup.quota) {
    // The plugin may move tasks to other lists when it is given one back.
    std::vector<Task*> freed;
    for (Task& task : cgroup.quota->cpus[cpu].tasks) {
      if (task.parked || !Parks(task)) ReviewWait(task);
      if (task.parked && !task.account.is_throttled()) freed.push_back(&task);
    }
    // The task that was running returns last. A plugin may give a task that joins a new slice, and
    // the same task would then use up the quota of every period.
    std::ranges::stable_partition(freed, [](const Task* task) { return !task->was_cut_off; });
    for (Task* task : freed) {
      task->parked = false;
      core_.EnqueueInClass(*task, {});
    }
  }
  for (Cgroup* child : cgroup.children) ReviewTasksBeneath(*child, cpu);
}

void Throttler::OnRun(Task& task) {
  billed_cpus_.Add(task.view.cpu);
  billed_until_[task.view.cpu] = std::max(core_.now(), task.account.runs_from());
  core_.WantChargeTick();
}

void Throttler::OnStop(Task& task) {
  Bill(task.view.cpu);
  billed_cpus_.Remove(task.view.cpu);
}

}  // namespace plugsched
