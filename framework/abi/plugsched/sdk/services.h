// The core's services, as a small value that any part of a plugin may keep a copy of.
#pragma once

#include <cstdint>
#include <type_traits>

#include "plugsched/abi.h"
#include "plugsched/sdk/cgroup.h"
#include "plugsched/sdk/cpu_set.h"
#include "plugsched/sdk/task.h"
#include "plugsched/sdk/text.h"
#include "plugsched/sdk/ticks.h"

namespace plugsched::sdk {

// See ps_services and ps_clock for the meaning of each call.
class Services {
 public:
  explicit Services(const ps_services& raw) : raw_(&raw), clock_(raw.clock) {}

  const ps_services& raw() const { return *raw_; }

  int64_t now_ns() const { return clock_->now_ns; }
  int hz() const { return clock_->hz; }
  int64_t ticks() const { return clock_->ticks; }
  // The count of a second clock, which advances at the same place in an instant as the tick.
  int64_t TicksAt(int64_t rate) const { return TicksUntil(clock_->ticked_until_ns, rate); }

  int cpu_count() const { return raw_->cpu_count; }
  const ps_cpu& cpu_info(Cpu cpu) const { return *raw_->cpus[cpu]; }
  CpuSpan idle_cpus() const { return CpuSpan(raw_->idle_cpus); }
  bool IsIdle(Cpu cpu) const { return idle_cpus().Contains(cpu); }
  bool IsTaken(Cpu cpu) const { return cpu_info(cpu).taken != 0; }
  bool IsPickPending(Cpu cpu) const { return cpu_info(cpu).pending_pick != 0; }

  void Reschedule(Cpu cpu, uint32_t reason = PS_PICK_SOFT) const {
    raw_->reschedule(raw_->core, cpu, reason);
  }

  // Reschedules one idle CPU that the task may use and that is not already about to pick, its last
  // one for preference. Returns that CPU, or kNoCpu.
  Cpu WakeIdleCpu(const Task& task) const {
    Cpu cpu = task.cpu();
    if (!IsIdle(cpu) || IsPickPending(cpu) || !task.MayRunOn(cpu)) {
      cpu = idle_cpus().FirstShared(task.allowed(), [&](Cpu idle) { return !IsPickPending(idle); });
    }
    if (cpu != kNoCpu) Reschedule(cpu);
    return cpu;
  }

  void SetTickRate(int ticks_per_second) const {
    raw_->set_tick_rate(raw_->core, ticks_per_second);
  }
  void TickWhenIdle(Cpu cpu, bool enabled = true) const {
    raw_->tick_when_idle(raw_->core, cpu, enabled ? 1 : 0);
  }
  void SetTimer(uint64_t key, int64_t due_ns) const { raw_->set_timer(raw_->core, key, due_ns); }
  void CancelTimer(uint64_t key) const { raw_->cancel_timer(raw_->core, key); }
  uint64_t Random() const { return raw_->random(raw_->core); }

  // These three are for a plugin that knows cgroups.
  void CgroupOccupied(const Cgroup& cgroup, Cpu cpu, bool occupied) const {
    raw_->cgroup_occupied(raw_->core, &cgroup.raw(), cpu, occupied ? 1 : 0);
  }
  void TaskQueued(const Task& task, Cpu cpu) const {
    raw_->task_queued(raw_->core, &task.raw(), cpu);
  }
  bool has_fair_server() const { return raw_->fair_server != 0; }

  // This is for a plugin that has LenderRank. The task need not be a lender.
  void LenderChanged(const Task& task) const {
    if (task.raw().lends != 0) [[unlikely]]
      raw_->lender_changed(raw_->core, &task.raw());
  }

  // Explain(task, "not interactive: score ", score). No text is built unless someone listens.
  template <class... Parts>
  void Explain(const Task& task, const Parts&... parts) const {
    if (raw_->listening != 0) [[unlikely]]
      Say<std::decay_t<const Parts>...>(task, parts...);
  }

 private:
  template <class... Parts>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): so the caller need not store them first
  [[gnu::cold, gnu::noinline]] void Say(const Task& task, Parts... parts) const {
    raw_->explain(raw_->core, &task.raw(), Text(parts...).c_str());
  }

  const ps_services* raw_;
  const ps_clock* clock_;
};

}  // namespace plugsched::sdk
