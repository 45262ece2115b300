// The load balancer. A CPU pulls waiting tasks periodically, and also when it runs out of work.
// After repeated failures it asks the source CPU to push a task, which may be the running task.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "schedulers/linux26/imbalance.h"
#include "schedulers/linux26/owner.h"
#include "schedulers/linux26/run_queue.h"

namespace plugsched::linux26 {

class Balancer {
 public:
  Balancer(const sdk::Services& services, const Domains& domains, Loads& loads,
           std::span<const RunQueue> queues, Owner& owner);

  // Updates the CPU's load averages and balances those of its domains that are due.
  void BalancePeriodically(Cpu cpu) {
    if (services_.cpu_count() == 1) return;
    loads_.UpdateAverages(cpu);
    // A busy CPU balances seldom, so most of its ticks need not look at its domains.
    if (services_.ticks() >= cpus_[cpu].busy_due_tick || loads_.TasksOn(cpu) == 0) {
      VisitDomains(cpu);
    }
  }

  void BalanceNewlyIdle(Cpu cpu);

  // The migration thread's work. Call it whenever the CPU has stopped the task that it was running.
  void PushIfAsked(Cpu cpu) {
    if (cpus_[cpu].push_to != kNoCpu) Push(cpu);
  }

  // ---- Dozing ----
  // While no core has two tasks, every attempt by an empty core finds its domain balanced. Such
  // CPUs get no ticks, and the attempts that they missed are added up when they are roused.

  // Call at every tick, before anything else. CPUs from `needed_from` up still get this tick.
  void RouseForTick(Cpu ticking_cpu, Cpu needed_from) {
    if (dozing_count_ == 0) [[likely]]
      return;
    if (loads_.AnyCoreShared()) {
      RouseAll(ticking_cpu, needed_from);
    } else if (cpus_[ticking_cpu].dozing) {
      Rouse(ticking_cpu, services_.ticks() - 1);
    }
  }

  // Call when the CPU has gained one of the plugin's tasks.
  void RouseForTask(Cpu cpu) {
    if (dozing_count_ > 0 && !MayKeepDozing(cpu)) RouseCore(cpu);
  }

  // Call when the CPU's count of real-time tasks has changed.
  void RouseCore(Cpu cpu);

 private:
  // How often one CPU balances one domain.
  struct Pace {
    int64_t PeriodTicks(Mode mode) const { return mode == Mode::kIdle ? idle_ticks : busy_ticks; }

    int interval_ms = 0;
    int failures = 0;
    int64_t last_tick = 0;
    // The interval is read at every tick but seldom changes, so it is also kept in ticks.
    int64_t idle_ticks = 0;
    int64_t busy_ticks = 0;
  };
  struct CpuState {
    std::array<Pace, kTiers> paces;
    int64_t busy_due_tick = 0;  // while the CPU is busy, no domain is due before this tick
    int64_t dozed_at_tick = 0;
    bool dozing = false;
    bool owed_tick = false;  // roused too late for the core to deliver the present one
    Cpu push_to = kNoCpu;
  };
  struct Request {
    Cpu destination;
    Imbalance imbalance;
    int64_t warm_after_ns;
    bool takes_running_task = false;
  };
  struct Haul {
    int64_t moved = 0;
    bool all_barred = false;
  };

  Pace& PaceOf(Cpu cpu, const Domain& domain) {
    return cpus_[cpu].paces[static_cast<int>(domain.tier)];
  }
  void SetInterval(Pace& pace, const Rules& rules, int interval_ms) const;
  void SlowDown(Pace& pace, const Rules& rules, int limit_ms) const;
  bool IsCoreIdle(Cpu cpu) const;

  void VisitDomains(Cpu cpu);
  bool Attempt(Cpu cpu, const Domain& domain, Mode mode);
  void Escalate(Cpu cpu, const Domain& domain, Cpu source);
  void Push(Cpu source);

  int64_t WarmAfterNs(Cpu cpu, const Domain& domain, Mode mode);
  Haul Pull(const Request& request);
  Haul MoveTasks(const Request& request);

  // A CPU that starts its only task before the next tick need not be roused yet. If the task is
  // still running at that tick, the CPU is ticked like any busy CPU, and is roused then. If the
  // task has gone, the tick would have changed nothing. This does not hold for SMT siblings, which
  // balance differently while their core is busy but get no tick.
  bool MayKeepDozing(Cpu cpu) const {
    return loads_.TasksOn(cpu) == 1 && !domains_.HasSiblings(cpu) &&
           services_.now_ns() < sdk::TimeOfTick(services_.ticks() + 1, services_.hz());
  }

  void DozeIfSettled(Cpu cpu);
  void Rouse(Cpu cpu, int64_t last_missed_tick);
  void RouseAll(Cpu ticking_cpu, Cpu needed_from);

  sdk::Services services_;
  const Domains& domains_;
  Loads& loads_;
  std::span<const RunQueue> queues_;
  Owner& owner_;
  ImbalanceFinder finder_;
  std::vector<CpuState> cpus_;
  int dozing_count_ = 0;
};

}  // namespace plugsched::linux26
