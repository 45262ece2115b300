#include "framework/live/player/sync_objects.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "framework/live/live_driver.h"

namespace plugsched {

bool PlayerThread::AwaitWakeup(Time due) {
  const timespec end{due.count() / std::nano::den, due.count() % std::nano::den};
  return TEMP_FAILURE_RETRY(sem_clockwait(&wakeup, CLOCK_MONOTONIC, &end)) == 0;
}

SyncObjects::SyncObjects(const Workload& workload, const PlayerState& state, RequestFlow* requests)
    : SyncRules(workload, requests), state_(state), devices_(workload), timers_(workload) {
  for (const TaskSpec& spec : workload.tasks)
    awaited_before_fork_.push_back(spec.ends_run && spec.IsForkedOnce());
  awaited_ = std::ranges::count(awaited_before_fork_, true);
}

void SyncObjects::Stick(PlayerThread& sleeper) {
  if (!std::exchange(sleeper.stuck, true)) ++stuck_;
  CheckForEnd();
}

void SyncObjects::Block(PlayerThread& self, ps_sleep_kind kind, bool /*uninterruptible*/) {
  self.watch.Block(kind, self.deadline);
  self.blocked_on = kind;
  const int timeout = self.step->timeout;
  if (timeout == kNoObject || workload().timeouts[timeout].retry) Stick(self);
}

void SyncObjects::Wake(PlayerThread& sleeper, const PlayerThread& waker, ps_waker_next /*next*/) {
  sleeper.watch.NoteWake(&waker != &sleeper ? waker.slot : kNoSlot);
  sleeper.blocked_on.reset();
  if (std::exchange(sleeper.stuck, false)) --stuck_;
  to_wake_.push_back(&sleeper);
}

// Threads are woken only after the lock is released, because a woken thread may preempt its waker.
void SyncObjects::UnlockAndPost(std::unique_lock<std::mutex>& lock) {
  const std::vector<PlayerThread*> sleepers = std::exchange(to_wake_, {});
  lock.unlock();
  for (PlayerThread* sleeper : sleepers) sem_post(&sleeper->wakeup);
}

void SyncObjects::UnlockAndWait(std::unique_lock<std::mutex>& lock, PlayerThread& self) {
  const std::optional<ps_sleep_kind> blocked_on = self.blocked_on;
  UnlockAndPost(lock);
  if (!blocked_on) return;
  state_[self.slot].sleep_kind = *blocked_on;
  if (self.deadline != kNever) {
    if (self.AwaitWakeup(self.deadline)) {
      self.watch.Resume();
      return;
    }
    // Either this or the thread that came first posts the semaphore.
    lock.lock();
    TimeOut(self);
    UnlockAndPost(lock);
  }
  while (sem_wait(&self.wakeup) != 0) {
  }
  self.watch.Resume();
}

void SyncObjects::Execute(PlayerThread& self) {
  do {
    std::unique_lock lock(lock_);
    if (self.killed) return;
    SyncRules::Execute(self);
    UnlockAndWait(lock, self);
  } while (self.retry);
}

bool SyncObjects::ExecuteUntil(PlayerThread& self, Time due) {
  self.deadline = due;
  do {
    std::unique_lock lock(lock_);
    if (self.killed) break;
    self.timed_out = MonotonicNow() >= due && MustWait(self);
    if (self.timed_out) break;
    SyncRules::Execute(self);
    UnlockAndWait(lock, self);
  } while (self.retry && !self.timed_out);
  self.deadline = kNever;
  self.retry = false;
  return !std::exchange(self.timed_out, false);
}

bool SyncObjects::TryTake(PlayerThread& self) {
  const std::scoped_lock lock(lock_);
  return SyncRules::TryTake(self);
}

void SyncObjects::Deliver(PlayerThread& self, const ArrivalStream& stream) {
  std::unique_lock lock(lock_);
  SyncRules::Deliver(stream.request(), stream.pipe(), stream.due());
  UnlockAndWait(lock, self);
}

void SyncObjects::NoteFork(const PlayerThread& parent, const PlayerThread& child) {
  const std::scoped_lock lock(lock_);
  SyncRules::NoteFork(parent, child);
}

Time SyncObjects::SubmitRequest(int device, Duration service, Time now) {
  const std::scoped_lock lock(lock_);
  return device == kNoObject ? now + service : devices_.Submit(device, service, now);
}

Time SyncObjects::AdvanceTimer(PlayerThread& self, int timer, Duration period, Time now) {
  const std::scoped_lock lock(lock_);
  return timers_.Advance(self, timer, period, now);
}

void SyncObjects::RestartTimer(PlayerThread& self, int timer, Time now) {
  const std::scoped_lock lock(lock_);
  timers_.Restart(self, timer, now);
}

void SyncObjects::CountNewTask(const TaskSpec& spec, PlayerThread* parent) {
  const std::scoped_lock lock(lock_);
  ++living_;
  if (parent != nullptr) ++parent->living_children;
  const size_t index = &spec - workload().tasks.data();
  if (spec.ends_run && !awaited_before_fork_[index]) ++awaited_;
  awaited_before_fork_[index] = false;
}

void SyncObjects::AwaitChildren(PlayerThread& self, int64_t fewer_than) {
  while (true) {
    std::unique_lock lock(lock_);
    if (self.killed || self.living_children < fewer_than) return;
    Block(self, PS_SLEEP_CHILD);
    UnlockAndWait(lock, self);
  }
}

void SyncObjects::Kill(PlayerThread& self, PlayerThread& victim) {
  std::unique_lock lock(lock_);
  victim.killed = true;
  victim.LeaveWaitQueue();
  if (victim.blocked_on) {
    Wake(victim, self);
  } else {
    victim.watch.NoteWake(self.slot);
    to_wake_.push_back(&victim);  // it may be in a timed sleep
  }
  UnlockAndWait(lock, self);
}

void SyncObjects::Exit(PlayerThread& self) {
  std::unique_lock lock(lock_);
  NoteExit(self);
  if (self.parent != nullptr) {
    --self.parent->living_children;
    if (self.parent->blocked_on == PS_SLEEP_CHILD) Wake(*self.parent, self);
  }
  --living_;
  any_ended_ = true;
  if (workload().tasks[state_[self.slot].spec].ends_run && --awaited_ == 0)
    state_.End(PlayerMessage::Kind::kEnd);
  CheckForEnd();
  UnlockAndWait(lock, self);
}

// As in the simulator, servers that outlive their clients do not cut a timed run short.
void SyncObjects::CheckForEnd() const {
  if (stuck_ < living_ || (workload().duration && any_ended_) || AwaitsArrival()) return;
  state_.End(living_ > 0 && !any_ended_ ? PlayerMessage::Kind::kDeadlock
                                        : PlayerMessage::Kind::kEnd);
}

}  // namespace plugsched
