// The state that the threads of a played workload share with each other: synchronisation objects,
// devices, periodic timers, and the counts that show when the run is over.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "framework/live/player/player_state.h"
#include "framework/live/player/thread_log.h"
#include "framework/live/player/thread_settings.h"
#include "framework/model/arrival_stream.h"
#include "framework/model/sync_rules.h"

namespace plugsched {

// A task of the workload, as the real thread that plays it.
struct PlayerThread : SyncTask<PlayerThread> {
  PlayerThread(const TaskSpec& spec, int slot_index, Random stream, const ThreadLog* log = nullptr)
      : SyncTask(spec, stream), slot(slot_index), watch(log, slot_index) {
    id = static_cast<TaskId>(slot);  // only for SyncRules; the core has its own id for the task
    sem_init(&wakeup, 0, 0);
  }

  // Sleeps until `wakeup` is posted, or until the monotonic clock reaches `due`. Returns whether it
  // was posted.
  bool AwaitWakeup(Time due);

  int slot;  // the index of its TaskSlot
  PlayerThread* parent = nullptr;
  int64_t forks = 0;
  sem_t wakeup{};  // the thread sleeps on this semaphore, so that another thread can wake it
  std::atomic<bool> killed = false;
  std::atomic<Time> exists_from =
      kNever;  // a native run makes some threads before their tasks start

  // The lock of SyncObjects guards `living_children`, `blocked_on` and `stuck`.
  int64_t living_children = 0;
  std::optional<ps_sleep_kind> blocked_on;  // set while it waits for another thread
  bool stuck = false;                       // it cannot go on until another thread acts

  // Only a native run uses the remaining members.
  ThreadWatch watch;
  std::atomic<Tid> tid = 0;
  std::atomic<bool> is_set_up = false;
  std::optional<ThreadSettings> inherited;  // from its parent, if it has one
  std::mutex settings_lock;
  ThreadSettings settings;
};

// Applies SyncRules to real threads, and tells the supervisor when the run ends or deadlocks. Every
// thread has the same priority here. Any thread may call any method, since one lock guards them
// all.
class SyncObjects : private SyncRules<SyncObjects, PlayerThread> {
 public:
  // `requests` is null if the workload has none.
  SyncObjects(const Workload& workload, const PlayerState& state, RequestFlow* requests);

  // Executes `self.step` on a mutex, semaphore, condition, barrier, pipe or request, and sleeps
  // until the step is complete or the thread is killed.
  void Execute(PlayerThread& self);
  // Like Execute, but returns false if the wait times out at `due` on the monotonic clock.
  bool ExecuteUntil(PlayerThread& self, Time due);
  bool TryTake(PlayerThread& self);

  // Puts an arriving request into its pipe. `self` is the main thread, which is not a task.
  void Deliver(PlayerThread& self, const ArrivalStream& stream);

  // The next three methods do not sleep. See Devices and PeriodicTimers; times count from the start
  // of the run.
  Time SubmitRequest(int device, Duration service, Time now);
  Time AdvanceTimer(PlayerThread& self, int timer, Duration period, Time now);
  void RestartTimer(PlayerThread& self, int timer, Time now);

  // Counts a task before its thread starts. `parent` is null unless the task is being forked.
  void CountNewTask(const TaskSpec& spec, PlayerThread* parent);
  void NoteFork(const PlayerThread& parent, const PlayerThread& child);
  void AwaitChildren(PlayerThread& self, int64_t fewer_than);
  void Kill(PlayerThread& self, PlayerThread& victim);
  void Exit(PlayerThread& self);

 private:
  friend SyncRules;

  // Block and Wake only record the change. UnlockAndWait then makes the threads sleep and wake.
  void Block(PlayerThread& self, ps_sleep_kind kind, bool uninterruptible = false);
  void Wake(PlayerThread& sleeper, const PlayerThread& waker,
            ps_waker_next next = PS_WAKER_CONTINUES);
  void WakeByInterrupt(PlayerThread& sleeper) { Wake(sleeper, sleeper); }
  void OnMutexAwaited(PlayerThread& self, int /*mutex*/) { Stick(self); }

  void UnlockAndWait(std::unique_lock<std::mutex>& lock, PlayerThread& self);
  void UnlockAndPost(std::unique_lock<std::mutex>& lock);
  void Stick(PlayerThread& sleeper);
  void CheckForEnd() const;

  const PlayerState& state_;
  std::mutex lock_;
  std::vector<PlayerThread*> to_wake_;
  Devices devices_;
  PeriodicTimers timers_;
  int64_t living_ = 0;  // includes the tasks that have yet to start
  int64_t stuck_ = 0;
  int64_t awaited_ = 0;                    // tasks that must end for the run to end
  std::vector<bool> awaited_before_fork_;  // by spec: awaited_ already counts its first fork
  bool any_ended_ = false;
};

}  // namespace plugsched
