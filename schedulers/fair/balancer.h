// Decides when each CPU makes a load-balancing pass: at its own ticks, and just before it goes
// idle. Idle CPUs have no tick, so busy CPUs make the passes for them.
//
// Real CPUs handle a tick at the same time, and race in two ways. A CPU may balance before or after
// the others have switched tasks, and it may read the tick count before or after the one CPU that
// keeps time has raised it. Both races are decided here by a coin. In a fixed order, passes would
// stay in step with slices, and the same task would be left behind at every pass.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/fair/new_idle_odds.h"
#include "schedulers/fair/pass.h"
#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

class Balancer {
 public:
  Balancer(const System& system, Mover& mover);

  // The tick of a CPU that is busy or taken.
  void Tick(RunQueue& queue) {
    if (queue.solitary()) return;
    if (HasDuePass(queue, clock_.ticks) || MustKickIdleCpus(queue, clock_.ticks)) Race(queue);
  }

  // Makes the passes that are due. Tick calls this itself, or sets a timer whose key is the CPU.
  void Balance(RunQueue& queue);

  // For a CPU that has run out of tasks. Returns whether it has got one.
  bool PullBeforeIdling(RunQueue& queue);

 private:
  // The tick at which a pass is next due. A busy CPU waits longer than a free one.
  struct Due {
    int64_t For(const RunQueue& queue) const { return queue.free() ? when_free : when_busy; }

    int64_t when_free = INT64_MAX;
    int64_t when_busy = INT64_MAX;
  };

  // One CPU's record at one of its domains.
  struct Level {
    const Domain* local = nullptr;
    int64_t interval_ms = 0;
    int64_t failures = 0;
    int64_t last_pass_tick = 0;
    Due due;
    NewIdleOdds odds;
  };

  struct Schedule {
    std::vector<Level> levels;  // narrowest first
    Due due;                    // the earliest of theirs
  };

  bool HasDuePass(const RunQueue& queue, int64_t tick) const {
    return tick >= schedules_[queue.cpu()].due.For(queue);
  }
  bool MustKickIdleCpus(const RunQueue& queue, int64_t tick) const {
    return tick >= idle_due_tick_ && (queue.NeedsRelief() || queue.place().cache->busy_cpus > 1);
  }

  bool TossCoin() const { return system_.Random() % 2 == 0; }
  void Race(RunQueue& queue);
  void MakeNewIdlePass(RunQueue& queue, Level& level);
  void ExplainSkippedPass(Cpu puller, const Domain& local) const;
  void BalanceIdleCpus();
  void MakeDuePasses(RunQueue& queue, int64_t tick);
  Cpu BalancingCpuOf(const Domain& group) const;
  void MakePass(RunQueue& queue, Level& level, bool newly_idle);
  static void Record(Level& level, Pass::Outcome outcome, bool may_back_off);
  void Plan(Schedule& schedule) const;

  const System& system_;
  const ps_clock& clock_;
  Mover& mover_;
  std::vector<Schedule> schedules_;
  int64_t idle_due_tick_ = INT64_MAX;  // no idle CPU has a pass due before this
};

}  // namespace plugsched::fair
