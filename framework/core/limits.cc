// The core's side of the limits on CPU time: quotas, deadline budgets and the real-time limit. A
// run with no quota and no real-time limit never comes here to pick, and so pays nothing for them.
#include "absl/strings/str_cat.h"
#include "framework/core/cgroup_table.h"
#include "framework/core/core.h"
#include "framework/core/deadline_admission.h"
#include "framework/core/fair_server.h"
#include "framework/core/realtime_throttle.h"
#include "framework/core/throttler.h"

namespace plugsched {

bool Core::HasFairServer(const Plugin& plugin) const {
  return realtime_bandwidth_ && realtime_bandwidth_->quota < realtime_bandwidth_->period &&
         (plugin.table().flags & PS_PLUGIN_FAIR_SERVER) != 0;
}

// The mechanism depends on the plugin, so it starts afresh with each instance.
void Core::StartRealtimeLimit() {
  if (!realtime_bandwidth_ || realtime_bandwidth_->quota == realtime_bandwidth_->period) return;
  const RealtimeLimit::Context context{clock_, cpus_, timers_};
  if (HasFairServer(plugin_->plugin())) {
    realtime_limit_ = std::make_unique<FairServer>(context, *realtime_bandwidth_);
  } else {
    realtime_limit_ = std::make_unique<RealtimeThrottle>(context, *realtime_bandwidth_);
  }
  has_limits_ = true;
  WantChargeTick();
}

// Limits are charged at the workload's tick rate, whatever rate the plugin has chosen for itself.
void Core::WantChargeTick() {
  if (std::exchange(charge_tick_is_set_, true)) return;
  const int hz = clock_.view().hz;
  const Time due(sdk::TimeOfTick(sdk::TicksUntil(now().count(), hz) + 1, hz));
  timers_.AddFirst(due, TimerOwner::kChargeTick);
}

void Core::FireChargeTick() {
  charge_tick_is_set_ = false;
  bool is_needed = throttler_->Tick();
  if (realtime_limit_ != nullptr) is_needed |= realtime_limit_->Tick();
  for (const auto& ahead : classes_.ahead_of_plugin()) is_needed |= ahead->OnTick();
  if (is_needed) WantChargeTick();
}

// Any hook can use up a quota or start a fair server, so the limits are reviewed before each pick.
[[gnu::noinline]] void Core::DecideWithinLimits() {
  bool has_placed_behind = false;
  while (!plugin_->faulted()) {
    throttler_->ThrottleExhausted();
    const bool bars_changed = realtime_limit_ != nullptr && realtime_limit_->Review();
    const Cpu cpu = cpus_.picking().First();
    if (placement_due_ || bars_changed) {
      PlaceAheadOfPlugin();
    } else if (cpu != kNoCpu) {
      throttler_->Bill(cpu);
      throttler_->ThrottleExhausted();
      Pick</*kWithinQuotas=*/true>(cpu);
    } else if (runnable_behind_plugin_ != 0 && !has_placed_behind) {
      PlaceBehindPlugin();
      has_placed_behind = true;
      continue;
    } else {
      return;
    }
    has_placed_behind = false;
  }
}

void Core::MarkThrottled(Task& task, int64_t cause, std::string_view reason) {
  if (task.account.is_throttled()) return;
  task.account.BeginThrottle(now());
  Record(EventKind::kThrottled, task, cause, TaskId::kNone, reason);
}

void Core::MarkUnthrottled(Task& task) {
  if (!task.account.is_throttled()) return;
  task.account.EndThrottle(now());
  if (task.runnable()) Record(EventKind::kUnthrottled, task);
}

absl::Status Core::CheckAdmission(TaskId id) {
  const Task& task = tasks_[id];
  if (admission_ == nullptr || !task.policy.deadline()) return absl::OkStatus();
  return admission_->Check(task, now(), HasFairServer(plugin_->plugin()));
}

absl::Status Core::CheckAffinity(TaskId id) const {
  const Task& task = tasks_[id];
  if (task.affinity.empty() || task.affinity.span().FirstShared(task.cgroup->cpus.span()) != kNoCpu)
    return absl::OkStatus();
  return BadInput("task ", Quoted(task.view.name),
                  " asks for CPUs that are all outside the cpus of its cgroup ",
                  Quoted(task.cgroup->view.path));
}

}  // namespace plugsched
