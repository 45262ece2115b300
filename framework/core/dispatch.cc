// The dispatch loop: the order of one instant, the plugin's picks, and the checks on them.
#include "absl/strings/str_cat.h"
#include "framework/core/core.h"
#include "framework/core/realtime_limit.h"
#include "framework/core/throttler.h"

namespace plugsched {
namespace {

constexpr int64_t kDecisionsAlwaysAllowed = 1000;

}  // namespace

[[gnu::flatten]] void Core::Settle() {
  if (clock_.PassTick() && plugin_->hooks().tick != nullptr) {
    Instance& plugin = *plugin_;
    const auto tick = plugin.hooks().tick;
    ps_tick_event event{sizeof(event)};
    for (const Cpu cpu : cpus_.ticking()) {
      event.cpu = cpu;
      event.current = cpus_[cpu].view.current;
      plugin.Call("tick", tick, &event);
    }
  }
  while (timers_.NextDue() <= now() && !plugin_->faulted()) {
    const Timer timer = timers_.Pop();
    timer.owner == TimerOwner::kHost ? host_.OnTimer(timer.key) : FireOwnTimer(timer);
  }

  if (placement_due_ || has_limits_) [[unlikely]] {
    has_limits_ ? DecideWithinLimits() : PlaceAheadOfPlugin();
    if (has_limits_) return;
  }
  while (!plugin_->faulted()) {
    const Cpu cpu = cpus_.picking().First();
    if (cpu == kNoCpu) break;
    Pick</*kWithinQuotas=*/false>(cpu);
  }
  if (runnable_behind_plugin_ != 0) PlaceBehindPlugin();
}

[[gnu::noinline]] void Core::FireOwnTimer(const Timer& timer) {
  switch (timer.owner) {
    case TimerOwner::kHost: break;
    case TimerOwner::kPlugin:
      if (!plugin_->ClaimTimer(timer)) break;
      CountDecision("timers");
      plugin_->Call("timer", plugin_->hooks().timer, timer.key);
      break;
    case TimerOwner::kRetry: placement_due_ = true; break;
    case TimerOwner::kClass: FireClassTimer(timer); break;
    case TimerOwner::kChargeTick: FireChargeTick(); break;
    case TimerOwner::kQuota: throttler_->OnTimer(timer); break;
    case TimerOwner::kRealtimeLimit: realtime_limit_->OnTimer(timer); break;
  }
}

template <bool kWithinQuotas>
void Core::Pick(Cpu cpu) {
  CountDecision("reschedules");
  CpuState& state = cpus_[cpu];
  Instance& plugin = *plugin_;
  const ps_pick_event event{sizeof(event), CpuTable::TakePick(state), cpu, state.view.current};
  const auto id = static_cast<TaskId>(plugin.Call("pick", plugin.hooks().pick, &event));
  if (plugin.faulted()) return;

  Task* next = tasks_.Find(id);
  const bool available =
      next != nullptr && (next->view.state == PS_TASK_WAITING || &next->view == state.view.current);
  if (id != TaskId::kNone && !(available && next->MayRunOn(cpu))) [[unlikely]] {
    RefusePick(cpu, id);
    return;
  }
  if (Task* outgoing = state.current) {
    if (outgoing == next) return;
    if (outgoing->task_class == TaskClass::kPlugin) {
      TakeOffCpu(*outgoing, RunState::kRunnable);
      outgoing->view.state = PS_TASK_WAITING;
      if (kWithinQuotas && outgoing->under_quota) throttler_->OnPreempted(*outgoing);
    } else if (next != nullptr) {
      Requeue(*outgoing, QueueEnd::kFront);
    }
  }
  if (next == nullptr) return;
  const bool under_quota = kWithinQuotas && next->under_quota;
  if (under_quota && !throttler_->Permit(*next, cpu)) return;
  if (PutOnCpu(*next, cpu)) {
    next->view.state = PS_TASK_RUNNING;
    if (under_quota) throttler_->OnRun(*next);
  } else {
    EnqueueDisplaced(*next, cpu);
  }
}

template void Core::Pick<true>(Cpu cpu);

[[gnu::cold, gnu::noinline]] void Core::EnqueueDisplaced(Task& task, Cpu cpu) {
  task.view.cpu = cpu;
  cpus_.RequestPick(cpu, PS_PICK_VACATED);
  Enqueue(task, PS_ENQUEUE_DISPLACED, {});
}

[[gnu::cold, gnu::noinline]] void Core::RefusePick(Cpu cpu, TaskId id) {
  const Task* task = Living(id);
  const bool known = IndexOf(id) >= 0 && IndexOf(id) < tasks_.created();
  std::string objection = "is barred from that CPU";
  if (task == nullptr) {
    objection = known ? "is gone" : "does not exist";
  } else if (task->state() == RunState::kBlocked) {
    objection = "is blocked";
  } else if (task->task_class != TaskClass::kPlugin) {
    objection = "is in a class that the core runs";
  } else if (task->running() && task->view.cpu != cpu) {
    objection = absl::StrCat("is running on CPU ", task->view.cpu);
  }
  plugin_->Fault(absl::StrCat("pick for CPU ", cpu, " named task ",
                              known ? Quoted(NameOf(id)) : absl::StrCat(IndexOf(id)), ", which ",
                              objection));
}

// Catches a plugin that loops within one instant. A correct plugin needs at most a few picks or
// timers for each CPU or task before a task does something or time advances.
void Core::CountDecision(const char* what) {
  if (++decisions_since_progress_ > kDecisionsAlwaysAllowed) [[unlikely]]
    JudgeDecisions(what);
}

[[gnu::cold, gnu::noinline]] void Core::JudgeDecisions(const char* what) {
  const int64_t limit =
      kDecisionsAlwaysAllowed + int64_t{100} * cpus_.size() + int64_t{4} * tasks_.created();
  if (decisions_since_progress_ > limit) {
    plugin_->Fault(absl::StrCat("it asked for ", what, " without end at one instant"));
  }
}

bool Core::PutOnCpu(Task& task, Cpu cpu) {
  CpuState& state = cpus_[cpu];
  const bool resumed =
      state.paused == task.id() && state.paused_at == now() && task.account.last_cpu() == cpu;
  const std::optional<Duration> switch_cost = host_.Start(cpu, task.id(), resumed);
  if (!switch_cost) return false;
  task.view.cpu = cpu;
  task.account.Run(cpu, now(), *switch_cost, resumed);
  state.account.Occupy(now(), *switch_cost);
  CpuTable::SetCurrent(state, &task);
  Record(resumed ? EventKind::kResumed : EventKind::kDispatched, task, switch_cost->count());
  return true;
}

void Core::TakeOffCpu(Task& task, RunState state) {
  const Cpu cpu = task.view.cpu;
  CpuState& left = cpus_[cpu];
  if (state == RunState::kRunnable) Record(EventKind::kPreempted, task);
  left.paused = state == RunState::kRunnable ? task.id() : TaskId::kNone;
  left.paused_at = now();
  if (task.task_class != TaskClass::kPlugin) [[unlikely]]
    StopInClass(task);
  if (task.under_quota) [[unlikely]]
    throttler_->OnStop(task);
  task.account.Stop(state, now());
  left.account.Vacate(now());
  CpuTable::SetCurrent(left, nullptr);
  host_.Stop(cpu, task.id());
}

}  // namespace plugsched
