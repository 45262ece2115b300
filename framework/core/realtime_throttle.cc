#include "framework/core/realtime_throttle.h"

#include <algorithm>

namespace plugsched {

RealtimeThrottle::RealtimeThrottle(Context context, Bandwidth limit)
    : RealtimeLimit(context, limit,
                    "real-time tasks used their " + FormatDuration(limit.quota) +
                        " of this period on its CPU (realtime_limit)"),
      usage_(cpus().size(), {.charged_until = now()}) {
  // After a handover, real-time tasks may be runnable already.
  for (const Cpu cpu : cpus().all()) {
    if (cpus()[cpu].view.realtime_tasks > 0) OnRealtimeTaskRunnable();
  }
}

void RealtimeThrottle::Charge(Cpu cpu) {
  const Task* task = cpus()[cpu].current;
  if (task == nullptr || !task->ahead_of_plugin()) return;
  Usage& usage = usage_[cpu];
  const Time from = std::max(usage.charged_until, task->account.runs_from());
  if (from >= now()) return;
  usage.charged_until = now();
  const bool realtime = task->task_class == TaskClass::kRealtime;
  if (realtime) OnRealtimeTaskRunnable();
  // While the timer is stopped nothing is forgiven, so deadline tasks add no more than one quota.
  if (timer_ != 0 || usage.used < limit().quota) usage.used += now() - from;
  if (realtime && usage.used > limit().quota) SetBarred(cpu, true);
}

bool RealtimeThrottle::Tick() {
  bool any_taken = false;
  for (const Cpu cpu : cpus().ticking()) {
    Charge(cpu);
    any_taken = any_taken || cpus()[cpu].view.taken != 0;
  }
  return any_taken;
}

void RealtimeThrottle::OnRealtimeTaskRunnable() {
  if (timer_ == 0) timer_ = SetTimer(now(), 0);
}

void RealtimeThrottle::OnTimer(const Timer& timer) {
  if (timer.serial != timer_) return;
  bool is_needed = !barred().empty();
  for (const Cpu cpu : cpus().all()) {
    Duration& used = usage_[cpu].used;
    used -= std::min(used, limit().quota);
    if (used < limit().quota) SetBarred(cpu, false);
    is_needed = is_needed || used > Duration(0) || cpus()[cpu].view.realtime_tasks > 0;
  }
  timer_ = is_needed ? SetTimer(timer.due + limit().period, 0) : 0;
}

}  // namespace plugsched
