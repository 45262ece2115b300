// The objects through which tasks wait for each other. Waiters are served in order of arrival, but
// real-time tasks first. A mutex or a semaphore passes straight to the waiter that it wakes.
// An operation that cannot finish blocks the task.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "framework/core/core.h"
#include "framework/sim/population.h"

namespace plugsched {

class Sync {
 public:
  Sync(const Workload& workload, Core& core, Population& population);

  void Lock(Actor& actor, int mutex);
  void Unlock(Actor& actor, int mutex);
  void Post(Actor& actor, int semaphore);
  void Take(Actor& actor, int semaphore, bool uninterruptible);
  bool TryTake(int semaphore);
  void Wait(Actor& actor, int condition, int mutex);  // always blocks
  void Signal(Actor& actor, int condition, bool all);
  void Arrive(Actor& actor, int barrier);

  // Moves as many of actor.items_left as the pipe allows. A task that blocks must try again.
  void Transfer(Actor& actor, int pipe, bool writing);

  // For a task that is killed. A mutex that it holds stays held.
  static void Forget(Actor& actor);

  TaskId HolderOf(int mutex) const { return mutexes_[mutex].holder; }

  // Tasks that each wait for a mutex that the next holds, once there is such a ring.
  const std::vector<const Actor*>& lock_ring() const { return lock_ring_; }
  // Not ok once the workload has passed a limit.
  const absl::Status& status() const { return status_; }

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  using Waiters = sdk::Queue<Actor>;

  struct MutexState {
    TaskId holder = TaskId::kNone;
    Waiters waiters;
  };
  struct SemaphoreState {
    int64_t count = 0;
    Waiters waiters;
  };
  struct PipeState {
    int64_t items = 0;
    Waiters readers;
    Waiters writers;
  };

  void Join(Waiters& waiters, Actor& actor) const;
  void AwaitMutex(Actor& actor, int mutex);
  bool WillBlockNext(const Actor& actor) const;

  const Workload& workload_;
  Core& core_;
  Population& population_;
  std::vector<MutexState> mutexes_;
  std::vector<SemaphoreState> semaphores_;
  std::vector<Waiters> conditions_;
  std::vector<Waiters> barriers_;
  std::vector<PipeState> pipes_;
  std::vector<const Actor*> lock_ring_;
  std::set<const Step*> misused_steps_;
  std::vector<std::string> warnings_;
  absl::Status status_;
};

}  // namespace plugsched
