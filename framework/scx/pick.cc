// Decides what a CPU runs: the pick, the tick, kicks, and the arrival of a real-time task.
#include <algorithm>

#include "framework/scx/core.h"

namespace plugsched::scx {
namespace {

constexpr int kMaxDispatchRounds = 32;

// Hooks take no time here, so CPUs that kick each other from their picks would stop the clock.
// After this many reschedules in a row, each further one takes about as long as a real pick.
constexpr int kMaxChainedReschedules = 64;
constexpr int64_t kRescheduleDelayNs = 5000;

}  // namespace

[[gnu::flatten]] ps_task_id Core::Pick(const ps_pick_event* event) {
  CpuState& cpu = cpus_[event->cpu];
  here_ = cpu.id;
  is_picking_ = true;
  Task* running = cpu.running();
  if (running != nullptr && !running->allowed.Contains(cpu.id)) {
    // The kernel's migration thread takes the CPU to move the task.
    Displace(cpu, PreemptReason::kStop);
  } else if (running != nullptr && event->reason == PS_PICK_YIELD) {
    if (ops_[Hook::kYield] == nullptr) running->scx().slice = 0;
    Call(Hook::kYield, running, {running->address, 0});
  }
  Schedule(cpu);
  return cpu.current != nullptr ? cpu.current->view->id : PS_NO_TASK;
}

// The next task is chosen before the outgoing one is queued again.
void Core::Schedule(CpuState& cpu) {
  earliest_ns_ = services_.clock->now_ns + kPickDelayNs;
  if (std::exchange(cpu.awaits_return, false))
    services_.cancel_timer(services_.core, kFirstFollowUpKey + cpu.id);
  Acquire(cpu);

  Task* previous = cpu.running();
  if (previous != nullptr) Charge(*previous);

  cpu.phase = PickPhase::kBalancing;
  Task* next = Balance(cpu) ? previous : cpu.local.front();
  cpu.phase = PickPhase::kSwitching;
  if (next != nullptr && next->scx().slice == 0) next->scx().slice = kDefaultSliceNs;
  if (next == nullptr || next != previous) {
    SwitchTo(cpu, next);
  } else if (services_.listening != 0) {
    Explain(*next, "it keeps CPU ", cpu.id, ", with ", SliceText(next->scx().slice));
  }
  cpu.phase = PickPhase::kNone;
}

// Other events seldom need a pick, so they do not get a copy of its code.
[[gnu::noinline]] void Core::ScheduleEarly(CpuState& cpu) { Schedule(cpu); }

void Core::Acquire(CpuState& cpu) {
  here_ = cpu.id;
  if (std::exchange(cpu.is_released, false))
    Call(Hook::kCpuAcquire, nullptr, {static_cast<uint64_t>(cpu.id), Arguments({})});
}

void Core::SwitchTo(CpuState& cpu, Task* next) {
  if (Task* previous = cpu.running()) PutBack(*previous, next == nullptr ? kEnqLast : 0);
  SetIdle(cpu, next == nullptr);
  if (next != nullptr) {
    cpu.local.Remove(*next);
    StartRunning(*next);
  } else if (!cpu.local.empty()) {
    Reschedule(cpu);
  }
  SetCurrent(cpu, next);
}

// Returns true to keep the running task. Otherwise the next task, if any, is in the local queue.
bool Core::Balance(CpuState& cpu) {
  const Task* running = cpu.running();
  for (int round = 0;; ++round) {
    if (running != nullptr && running->scx().slice > 0) return true;
    if (!cpu.local.empty() || ConsumeFrom(GlobalQueueOf(cpu.id))) return false;
    if (ops_[Hook::kDispatch] == nullptr || (round > 0 && dispatched_ == 0)) break;
    if (round == kMaxDispatchRounds) {
      Kick(cpu, 0);
      break;
    }
    dispatched_ = 0;
    Call(Hook::kDispatch, nullptr,
         {static_cast<uint64_t>(cpu.id), cpu.current != nullptr ? cpu.current->address : 0});
    FlushInsertions();
  }
  return running != nullptr && !HasFlag(kOpsEnqLast);
}

void Core::StartRunning(Task& task) {
  task.charged_until_ns = NowNs();
  Call(Hook::kRunning, &task, {task.address});
  task.waiting_since_ns.reset();
}

// Takes a task that is still runnable off its CPU.
void Core::PutBack(Task& task, uint64_t enqueue_flags) {
  Call(Hook::kStopping, &task, {task.address, 1});
  task.waiting_since_ns = NowNs();
  ++task.fields->nivcsw;
  if (task.scx().slice > 0) {
    Insert({&task, kDsqLocal, kEnqHead}, task.cpu());
  } else {
    EnqueueTask(task, enqueue_flags);
  }
}

// Gives the CPU up. There is a `reason` if a higher class takes it.
[[gnu::noinline]] void Core::Displace(CpuState& cpu, std::optional<PreemptReason> reason) {
  here_ = cpu.id;
  Task* running = cpu.running();
  if (running != nullptr) {
    Charge(*running);
    PutBack(*running, 0);
  }
  if (reason && !std::exchange(cpu.is_released, true) && ops_[Hook::kCpuRelease] != nullptr) {
    const HookArguments arguments{.preempt_reason = static_cast<uint64_t>(*reason),
                                  .task = RealtimeStandIn(cpu).address};
    Call(Hook::kCpuRelease, nullptr, {static_cast<uint64_t>(cpu.id), Arguments(arguments)});
  }
  SetIdle(cpu, false);
  SetCurrent(cpu, nullptr);
  if (running != nullptr) MoveIfBarred(*running);
}

// The scheduler hears of this only if the CPU switches from one of its tasks to another task. A
// task that has itself become real-time simply goes on.
void Core::CpuTaken(const ps_cpu* cpu) {
  CpuState& state = cpus_[cpu->id];
  const bool switches = state.current != nullptr && state.current->is_enabled;
  Displace(state, switches ? std::optional(PreemptReason::kRealtime) : std::nullopt);
}

void Core::SetCurrent(CpuState& cpu, Task* task) {
  Task* previous = std::exchange(cpu.current, task);
  cpu.runs_idle_task = cpu.is_idle;
  if (previous != nullptr && previous->view == nullptr) Free(*previous);
}

void Core::SetIdle(CpuState& cpu, bool idle) {
  // A CPU that was claimed but found nothing is marked idle again, and the scheduler is not told.
  if (idle || cpu.is_idle) idle_.SetIdle(cpu.id, idle);
  if (idle == cpu.is_idle) return;
  if (idle) cpu.busy_ns += NowNs() - cpu.busy_since_ns;
  cpu.busy_since_ns = NowNs();
  cpu.is_idle = idle;
  Call(Hook::kUpdateIdle, nullptr, {static_cast<uint64_t>(cpu.id), idle ? 1U : 0U});
}

void Core::Charge(Task& task) const {
  const uint64_t used = NowNs() - std::exchange(task.charged_until_ns, NowNs());
  task.fields->sum_exec_runtime += used;
  uint64_t& slice = task.scx().slice;
  if (slice != kInfiniteSlice) slice -= std::min(slice, used);
}

// No timer ends a slice. The tick notices that it is used up.
[[gnu::flatten]] void Core::Tick(const ps_tick_event* event) {
  if (event->current == nullptr) return;
  Task& task = TaskTable::Of(*event->current);
  here_ = event->cpu;
  interrupt_ = kInHardInterrupt;
  Charge(task);
  Call(Hook::kTick, &task, {task.address});
  if (task.scx().slice > 0) return;
  here().slice_ended_at_ns = NowNs();
  Reschedule(here());
}

void Core::Kick(CpuState& cpu, uint64_t flags) {
  if ((flags & kKickIdle) != 0 && (flags & (kKickPreempt | kKickWait)) != 0)
    Eject("it combined SCX_KICK_IDLE with another flag");
  if ((flags & kKickIdle) != 0 && !cpu.is_idle && cpu.phase == PickPhase::kNone) return;
  if (cpu.kick == KickKind::kNone) kicked_.push_back(cpu.id);
  cpu.kick = std::max(cpu.kick, (flags & kKickIdle) != 0      ? KickKind::kIfIdle
                                : (flags & kKickPreempt) != 0 ? KickKind::kPreempt
                                                              : KickKind::kReschedule);
}

void Core::DeliverKicks() {
  for (const Cpu id : kicked_) {
    CpuState& cpu = cpus_[id];
    const KickKind kick = std::exchange(cpu.kick, KickKind::kNone);
    Task* running = cpu.running();
    if (kick == KickKind::kPreempt && running != nullptr) {
      running->scx().slice = 0;
      Explain(*running, "its slice was ended by a kick with SCX_KICK_PREEMPT from CPU ", here_);
    }
    if (kick != KickKind::kIfIdle || cpu.is_idle) Reschedule(cpu);
  }
  kicked_.clear();
}

void Core::Reschedule(CpuState& cpu) const {
  if (is_picking_) {
    const bool continues =
        NowNs() - std::exchange(cpu.rescheduled_at_ns, NowNs()) <= kRescheduleDelayNs;
    cpu.chained_reschedules =
        continues ? std::min(cpu.chained_reschedules, kMaxChainedReschedules) + 1 : 1;
    if (cpu.chained_reschedules > kMaxChainedReschedules) {
      ScheduleFollowUp(cpu, kRescheduleDelayNs);
      return;
    }
  }
  services_.reschedule(services_.core, cpu.id, PS_PICK_SOFT);
}

void Core::ScheduleFollowUp(const CpuState& cpu, int64_t delay_ns) const {
  services_.set_timer(services_.core, kFirstFollowUpKey + cpu.id,
                      services_.clock->now_ns + delay_ns);
}

// Makes a delayed reschedule, or tells the scheduler that a CPU which came back is gone again.
void Core::FollowUp(CpuState& cpu) {
  if (!std::exchange(cpu.awaits_return, false)) {
    Reschedule(cpu);
    return;
  }
  Acquire(cpu);
  Displace(cpu, PreemptReason::kRealtime);
}

}  // namespace plugsched::scx
