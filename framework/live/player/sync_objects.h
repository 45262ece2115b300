// Where the threads of a played workload meet. The rules are the simulator's: waiters are served in
// order of arrival, and a mutex or a semaphore passes straight to the one that it wakes.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <list>
#include <mutex>
#include <vector>

#include "framework/live/player/player_state.h"
#include "framework/model/random.h"
#include "framework/model/waits.h"

namespace plugsched {

struct PlayerThread : Pace {
  PlayerThread(const TaskSpec& spec, int number, Random stream)
      : Pace{Cursor(spec)}, slot(number), random(stream) {
    sem_init(&bell, 0, 0);
  }

  int slot;
  Random random;
  PlayerThread* parent = nullptr;
  int64_t forks = 0;
  sem_t bell{};
  std::atomic<bool> killed = false;

  // Under the stage's lock.
  int64_t living_children = 0;
  std::list<PlayerThread*> joining;  // itself, while it waits for a child
  std::list<PlayerThread*>* waits_in = nullptr;
  int mutex_after_wait = kNoObject;
};

class SyncObjects {
 public:
  SyncObjects(const Workload& workload, const PlayerState& state);

  // A step on a mutex, semaphore, condition, barrier or pipe.
  void Meet(PlayerThread& self, const Step& step);
  bool TryTake(int semaphore);

  // These return when the wait ends. Times count from the start of the run.
  Time Submit(int device, Duration service, Time now);
  Time Advance(PlayerThread& self, int timer, Duration period, Time now);
  void Restart(PlayerThread& self, int timer, Time now);

  // Counts a task that is yet to come, or that `parent` forks.
  void Expect(const TaskSpec& spec, PlayerThread* parent);
  void AwaitChildren(PlayerThread& self, int64_t fewer_than);
  void Kill(PlayerThread& victim);
  void Leave(PlayerThread& self);

 private:
  using Waiters = std::list<PlayerThread*>;
  class Turn;

  // A pipe's readers are its `waiters`.
  struct Place {
    int64_t count = 0;
    PlayerThread* holder = nullptr;
    Waiters waiters;
    Waiters writers;
  };

  static void Take(Turn& turn, Place& place);
  void Unlock(Turn& turn, int mutex);
  void Signal(Turn& turn, int condition, bool all);
  void Transfer(Turn& turn, const Step& step);
  void CheckForEnd() const;

  const Workload& workload_;
  const PlayerState& state_;
  std::mutex lock_;
  std::vector<Place> mutexes_;
  std::vector<Place> semaphores_;
  std::vector<Place> conditions_;
  std::vector<Place> barriers_;
  std::vector<Place> pipes_;
  Devices devices_;
  PeriodicTimers timers_;
  std::vector<bool> foreseen_;  // by spec: the run awaits its one fork
  int64_t living_ = 0;          // or yet to come
  int64_t stuck_ = 0;
  int64_t awaited_ = 0;
  bool any_ended_ = false;
};

}  // namespace plugsched
