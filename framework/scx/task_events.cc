// The life of a task: its creation, wake-ups, blocks, changes and release.
#include "framework/scx/core.h"

namespace plugsched::scx {
namespace {

constexpr int kSuspiciousWakeupsOnTick = 16;
constexpr char kWakeupsOnTickWarning[] =
    "a task keeps waking exactly on a tick that ends a slice, as no real task does, so its latency "
    "may be too low; give it a period that is no whole number of ticks, such as 10.13ms";

}  // namespace

void Core::TaskCreated(const ps_task_event* event) {
  const ps_task& view = *event->task;
  const bool is_fork = event->parent != nullptr;
  Task& task = tasks_.Add(view, event->parent, NowNs());
  here_ = view.cpu;
  waker_ = is_fork ? &TaskTable::Of(*event->parent) : &tasks_.loader();
  const Address arguments =
      Arguments({.fork = is_fork ? 1U : 0U, .cgroup = tasks_.CgroupOf(task).address});
  // The kernel gives a task its weight only when the task enters the class.
  task.scx().weight = 0;
  CallChecked(Hook::kInitTask, &task, {task.address, arguments}, is_fork ? "fork" : nullptr);
  if (view.realtime_priority > 0 || view.policy == PS_POLICY_DEADLINE) return;
  Enable(task);
  if (!is_fork) Call(Hook::kSetCpumask, &task, {task.address, task.allowed.address});
}

void Core::Enable(Task& task) {
  tasks_.Refresh(task);
  Call(Hook::kEnable, &task, {task.address});
  task.is_enabled = true;
  Call(Hook::kSetWeight, &task, {task.address, task.scx().weight});
}

void Core::Disable(Task& task) {
  if (std::exchange(task.is_enabled, false)) Call(Hook::kDisable, &task, {task.address});
}

[[gnu::flatten]] void Core::Enqueue(const ps_enqueue_event* event) {
  Task& task = TaskTable::Of(*event->task);
  if (event->reason == PS_ENQUEUE_DISPLACED) {
    // If a higher class has taken the CPU, CpuTaken follows and does this.
    if (services_.cpus[task.cpu()]->taken == 0) Displace(cpus_[task.cpu()], std::nullopt);
    return;
  }
  // The task has blocked in this same instant. A real wake-up would wait for its CPU to move on.
  if (IsCurrent(task)) ScheduleEarly(cpus_[task.cpu()]);

  // A task that has left a higher class in its sleep is also said to join, when it wakes.
  if (event->reason == PS_ENQUEUE_JOINED &&
      (task.is_enabled || task.class_changed_at_ns == NowNs())) {
    Join(task);
  } else {
    if (!task.is_enabled) EnterClass(task);
    Wake(task, *event);
  }
  if (cpus_[task.cpu()].is_idle) Reschedule(cpus_[task.cpu()]);
}

[[gnu::noinline]] void Core::EnterClass(Task& task) {
  Enable(task);
  here_ = AllowedCpuNear(task, task.view->cpu);
  task.fields->cpu = here_;
  Call(Hook::kSetCpumask, &task, {task.address, task.allowed.address});
}

// The task comes back from a higher class, or from being held back by a quota.
[[gnu::noinline]] void Core::Join(Task& task) {
  here_ = AllowedCpuNear(task, task.view->cpu);
  task.fields->cpu = here_;
  const ps_cpu& cpu = *services_.cpus[here_];
  const bool was_running = !task.is_enabled && cpu.taken != 0 && cpu.realtime_tasks == 0;
  if (!task.is_enabled) EnterClass(task);
  BecomeRunnable(task, 0);
  if (!was_running) {
    EnqueueTask(task, 0);
    return;
  }
  // A task that leaves the real-time class while it runs keeps its CPU. If another real-time task
  // takes that CPU at once, the ABI does not say so, and FollowUp must find out.
  Insert({&task, kDsqLocal, kEnqHead}, here_);
  here().awaits_return = true;
  ScheduleFollowUp(here(), 1);
}

void Core::Wake(Task& task, const ps_enqueue_event& event) {
  const bool is_new = event.reason == PS_ENQUEUE_NEW;
  here_ = event.cpu;
  if (event.waker != nullptr) {
    waker_ = &TaskTable::Of(*event.waker);
    // The core does not follow a real-time task from CPU to CPU.
    if (!waker_->is_enabled && !IsCurrent(*waker_)) waker_->fields->cpu = here_;
    if (event.waker_next == PS_WAKER_EXITS) waker_->fields->flags |= kProcessExiting;
  } else if (is_new) {
    waker_ = &tasks_.loader();
  } else {
    interrupt_ = kInHardInterrupt;
    task.wakeups_on_tick = here().slice_ended_at_ns == NowNs() ? task.wakeups_on_tick + 1 : 0;
    if (task.wakeups_on_tick == kSuspiciousWakeupsOnTick) Warn(kWakeupsOnTickWarning);
  }

  const bool has_choice = task.fields->nr_cpus_allowed > 1;
  const uint64_t sync = event.waker_will_sleep != 0 ? kWakeSync : 0;
  const Cpu chosen =
      has_choice ? SelectCpu(task, is_new ? kWakeFork : kWakeFromSleep | sync) : task.cpu();
  task.fields->cpu = AllowedCpuNear(task, chosen);

  const uint64_t flags = is_new ? 0 : kEnqWakeup | (has_choice ? kEnqCpuSelected : 0);
  BecomeRunnable(task, flags);
  EnqueueTask(task, flags);
}

Cpu Core::SelectCpu(Task& task, uint64_t wake_flags) {
  if (ops_[Hook::kSelectCpu] != nullptr) {
    const auto previous = static_cast<uint64_t>(task.cpu());
    const auto cpu =
        static_cast<int32_t>(Call(Hook::kSelectCpu, &task, {task.address, previous, wake_flags}));
    if (cpu < 0 || cpu >= vm_.cpus())
      Eject("ops.select_cpu chose CPU ", cpu, " for ", task.Name(), ", but there is no such CPU");
    return cpu;
  }
  const Cpu idle = SelectIdleCpu(task.allowed.span(), task.cpu(), wake_flags, 0);
  if (idle == kNoCpu) return task.cpu();
  task.scx().slice = kDefaultSliceNs;
  task.direct_insertion = {&task, kDsqLocal};
  return idle;
}

[[gnu::flatten]] Cpu Core::SelectIdleCpu(CpuSpan allowed, Cpu previous, uint64_t wake_flags,
                                         uint64_t flags) {
  const bool is_exiting = (CurrentTask().fields->flags & kProcessExiting) != 0;
  // On a full machine not even the waker's CPU is chosen, since tasks would pile up there.
  if (FirstInAll(idle_.masks().cpus.span()) == kNoCpu) return kNoCpu;
  return idle_.Select({.allowed = allowed,
                       .previous = previous,
                       .caller = here_,
                       .is_sync = (wake_flags & kWakeSync) != 0,
                       .caller_has_room = !is_exiting && here().local.empty(),
                       .flags = flags},
                      version_);
}

// The kernel silently replaces a CPU that the task may not use, by one in the task's node if it
// can.
Cpu Core::AllowedCpuNear(const Task& task, Cpu cpu) const {
  if (task.allowed.Contains(cpu)) return cpu;
  const CpuSpan node = idle_.CpusOfNode(services_.cpus[task.cpu()]->node);
  const Cpu near = FirstInAll(task.allowed.span(), node);
  return near != kNoCpu ? near : task.allowed.span().First();
}

void Core::BecomeRunnable(Task& task, uint64_t flags) {
  task.scx().flags |= kTaskQueued;
  task.fields->state = kStateRunnable;
  if (!task.waiting_since_ns) task.waiting_since_ns = NowNs();
  Call(Hook::kRunnable, &task, {task.address, flags});
}

void Core::BecomeQuiescent(Task& task, uint64_t flags) {
  TakeFromScheduler(task, flags);
  if (IsCurrent(task)) {
    Charge(task);
    Call(Hook::kStopping, &task, {task.address, 0});
  }
  Call(Hook::kQuiescent, &task, {task.address, flags});
  task.scx().flags = (flags & kDeqSleep) != 0 ? kTaskDequeuedForSleep : 0;
}

[[gnu::flatten]] void Core::Dequeue(const ps_dequeue_event* event) {
  Task& task = TaskTable::Of(*event->task);
  here_ = task.cpu();
  const bool sleeps = event->reason != PS_DEQUEUE_LEFT;
  if (event->reason == PS_DEQUEUE_EXITED) {
    task.fields->flags |= kProcessExiting;
    task.fields->state = kStateDead;
  } else if (sleeps) {
    task.fields->state =
        event->task->uninterruptible != 0 ? kStateUninterruptible : kStateInterruptible;
  }
  BecomeQuiescent(task, sleeps ? kDeqSleep : 0);
  task.waiting_since_ns.reset();
  if (sleeps) ++task.fields->nvcsw;
  // The task had been picked, but had not yet been started.
  if (IsCurrent(task) && event->was_running == 0) Reschedule(here());
}

// As in the kernel, a runnable task is taken out for the change and then put back.
void Core::TaskChanged(const ps_change_event* event) {
  Task& task = TaskTable::Of(*event->task);
  here_ = event->cpu;
  const bool is_class_change =
      event->change == PS_CHANGE_POLICY || event->change == PS_CHANGE_LENDERS;
  if (is_class_change && event->task->state == PS_TASK_AWAY) {
    Disable(task);
    task.class_changed_at_ns = NowNs();
  }
  if (event->change == PS_CHANGE_LENDERS || event->change == PS_CHANGE_ATTRIBUTE) return;

  if (event->change == PS_CHANGE_CGROUP) {
    CallChecked(Hook::kCgroupPrepMove, &task,
                {task.address, tasks_.CgroupOf(task).address,
                 tasks_.CgroupOf(*event->task->cgroup).address},
                "move");
  }
  const bool was_queued = task.is_queued();
  if (was_queued) BecomeQuiescent(task, 0);
  ApplyChange(task, *event);
  if (!was_queued) return;
  BecomeRunnable(task, 0);
  if (IsCurrent(task)) {
    StartRunning(task);
  } else {
    EnqueueTask(task, 0);
    MoveIfBarred(task);
  }
}

void Core::ApplyChange(Task& task, const ps_change_event& event) {
  const Address old_cgroup = tasks_.CgroupOf(task).address;
  tasks_.Refresh(task);
  if (event.change == PS_CHANGE_CGROUP) {
    Call(Hook::kCgroupMove, &task, {task.address, old_cgroup, tasks_.CgroupOf(task).address});
  } else if (task.is_enabled && event.change == PS_CHANGE_AFFINITY) {
    Call(Hook::kSetCpumask, &task, {task.address, task.allowed.address});
  } else if (task.is_enabled) {
    Call(Hook::kSetWeight, &task, {task.address, task.scx().weight});
  }
}

// The task must be runnable, and not running.
void Core::MoveIfBarred(Task& task) {
  if (task.allowed.Contains(task.cpu())) return;
  TakeFromScheduler(task, 0);
  task.fields->cpu = idle_.Distribute(here_, task.allowed.span());
  EnqueueTask(task, 0);
  if (cpus_[task.cpu()].is_idle) Reschedule(cpus_[task.cpu()]);
}

void Core::TaskExec(const ps_task_event* event) {
  Task& task = TaskTable::Of(*event->task);
  task.fields->flags &= ~kProcessForkedWithoutExec;
  tasks_.Refresh(task);
}

void Core::TaskReleased(const ps_task_event* event) {
  Task& task = TaskTable::Of(*event->task);
  task.view = nullptr;
  here_ = task.cpu();
  // The next ops.dispatch on its CPU still gets the task as `prev`. SetCurrent then frees it.
  if (!IsCurrent(task)) Free(task);
}

[[gnu::noinline]] void Core::Free(Task& task) {
  Disable(task);
  Call(Hook::kExitTask, &task, {task.address, Arguments({})});
  tasks_.Remove(task);
}

}  // namespace plugsched::scx
