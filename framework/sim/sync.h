// The simulator's mutexes, semaphores, conditions, barriers and pipes.
#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "framework/core/core.h"
#include "framework/model/sync_rules.h"
#include "framework/sim/population.h"

namespace plugsched {

// Applies SyncRules to simulated tasks. It adds real-time priorities and priority inheritance, and
// detects deadlocks between mutexes.
class Sync : public SyncRules<Sync, Actor> {
 public:
  Sync(const Workload& workload, Core& core, Population& population, RequestFlow* requests)
      : SyncRules(workload, requests), core_(core), population_(population) {}

  // The first cycle of tasks in which each waits for a mutex that the next holds; empty if none.
  const std::vector<const Actor*>& lock_ring() const { return lock_ring_; }

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  friend SyncRules;

  void Block(Actor& actor, ps_sleep_kind kind, bool uninterruptible) {
    population_.BlockUntilWoken(actor, kind, uninterruptible);
  }
  void Wake(Actor& sleeper, const Actor& waker, ps_waker_next next) {
    population_.Wake(sleeper, waker, next);
  }
  void WakeByInterrupt(Actor& sleeper) { population_.WakeByInterrupt(sleeper); }
  void OnMutexAwaited(Actor& actor, int mutex);
  void OnMutexPassed(Actor& new_holder, int mutex) { core_.PassLock(mutex, new_holder.id); }
  void OnUnlockWithoutHolding(const Actor& actor, int mutex);
  int PriorityOf(const Actor& actor) const { return core_.task(actor.id).realtime_priority; }

  void FindLockRing(const Actor& actor);

  Core& core_;
  Population& population_;
  std::vector<const Actor*> lock_ring_;
  std::set<std::tuple<const TaskSpec*, int, int>> misuses_;  // by task, line and mutex
  std::vector<std::string> warnings_;
};

}  // namespace plugsched
