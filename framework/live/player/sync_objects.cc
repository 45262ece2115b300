#include "framework/live/player/sync_objects.h"

#include <algorithm>
#include <utility>

namespace plugsched {

// Holds the stage's lock. Bells ring only once it is let go, since a thread may be preempted by the
// one that it wakes.
class SyncObjects::Turn {
 public:
  Turn(SyncObjects& objects, PlayerThread& thread)
      : self(thread), objects_(objects), lock_(objects.lock_) {}
  ~Turn() { LetGo(); }

  void Wake(PlayerThread& sleeper) {
    std::exchange(sleeper.waits_in, nullptr)->remove(&sleeper);
    --objects_.stuck_;
    woken_.push_back(&sleeper);
  }

  PlayerThread* WakeFirst(Waiters& waiters) {
    PlayerThread* first = waiters.empty() ? nullptr : waiters.front();
    if (first != nullptr) Wake(*first);
    return first;
  }

  void Wait(Waiters& waiters, ps_sleep_kind kind) {
    if (self.killed) return;
    waiters.push_back(&self);
    self.waits_in = &waiters;
    ++objects_.stuck_;
    objects_.CheckForEnd();
    LetGo();
    objects_.state_[self.slot].sleep_kind = kind;
    while (sem_wait(&self.bell) != 0) {
    }
    lock_.lock();
  }

  PlayerThread& self;

 private:
  void LetGo() {
    lock_.unlock();
    for (PlayerThread* sleeper : std::exchange(woken_, {})) sem_post(&sleeper->bell);
  }

  SyncObjects& objects_;
  std::unique_lock<std::mutex> lock_;
  std::vector<PlayerThread*> woken_;
};

SyncObjects::SyncObjects(const Workload& workload, const PlayerState& state)
    : workload_(workload),
      state_(state),
      mutexes_(workload.mutexes.size()),
      conditions_(workload.conditions.size()),
      barriers_(workload.barriers.size()),
      pipes_(workload.pipes.size()),
      devices_(workload),
      timers_(workload) {
  for (const Semaphore& semaphore : workload.semaphores) semaphores_.push_back({semaphore.initial});
  for (const TaskSpec& spec : workload.tasks)
    foreseen_.push_back(spec.ends_run && spec.IsForkedOnce());
  awaited_ = std::ranges::count(foreseen_, true);
}

void SyncObjects::Meet(PlayerThread& self, const Step& step) {
  Turn turn(*this, self);
  switch (step.action) {
    case Action::kLock:
      if (Place& mutex = mutexes_[step.object]; mutex.holder != nullptr) {
        turn.Wait(mutex.waiters, PS_SLEEP_LOCK);
      } else {
        mutex.holder = &self;
      }
      break;
    case Action::kUnlock: Unlock(turn, step.object); break;
    case Action::kPost:
      if (turn.WakeFirst(semaphores_[step.object].waiters) == nullptr)
        ++semaphores_[step.object].count;
      break;
    case Action::kTake: Take(turn, semaphores_[step.object]); break;
    case Action::kWait:
      self.mutex_after_wait = step.second_object;
      if (step.second_object != kNoObject) Unlock(turn, step.second_object);
      turn.Wait(conditions_[step.object].waiters, PS_SLEEP_LOCK);
      break;
    case Action::kSignal:
    case Action::kBroadcast: Signal(turn, step.object, step.action == Action::kBroadcast); break;
    case Action::kBarrier:
      if (Waiters& waiters = barriers_[step.object].waiters;
          std::ssize(waiters) + 1 < workload_.barriers[step.object].parties) {
        turn.Wait(waiters, PS_SLEEP_LOCK);
      } else {
        while (turn.WakeFirst(waiters) != nullptr) {
        }
      }
      break;
    default: Transfer(turn, step);
  }
}

void SyncObjects::Take(Turn& turn, Place& place) {
  if (place.count > 0) {
    --place.count;
  } else {
    turn.Wait(place.waiters, PS_SLEEP_LOCK);
  }
}

bool SyncObjects::TryTake(int semaphore) {
  const std::scoped_lock lock(lock_);
  int64_t& count = semaphores_[semaphore].count;
  if (count == 0) return false;
  --count;
  return true;
}

void SyncObjects::Unlock(Turn& turn, int mutex) {
  Place& place = mutexes_[mutex];
  if (place.holder == &turn.self) place.holder = turn.WakeFirst(place.waiters);
}

void SyncObjects::Signal(Turn& turn, int condition, bool all) {
  Waiters& waiters = conditions_[condition].waiters;
  for (bool more = true; more && !waiters.empty(); more = all) {
    PlayerThread& waiter = *waiters.front();
    Place* mutex =
        waiter.mutex_after_wait != kNoObject ? &mutexes_[waiter.mutex_after_wait] : nullptr;
    if (mutex != nullptr && mutex->holder != nullptr) {
      mutex->waiters.splice(mutex->waiters.end(), waiters, waiters.begin());
      waiter.waits_in = &mutex->waiters;
    } else {
      if (mutex != nullptr) mutex->holder = &waiter;
      turn.Wake(waiter);
    }
  }
}

void SyncObjects::Transfer(Turn& turn, const Step& step) {
  Place& pipe = pipes_[step.object];
  const Pipe& spec = workload_.pipes[step.object];
  const bool writing = step.action == Action::kWrite;
  Waiters& own_side = writing ? pipe.writers : pipe.waiters;
  for (int64_t left = step.number; left > 0 && !turn.self.killed;) {
    const int64_t available = writing ? spec.capacity - pipe.count : pipe.count;
    const int64_t moved = std::min(left, available);
    pipe.count += writing ? moved : -moved;
    left -= moved;
    if (moved > 0) turn.WakeFirst(writing ? pipe.waiters : pipe.writers);
    if (moved < available) turn.WakeFirst(own_side);
    if (left > 0) turn.Wait(own_side, spec.socket ? PS_SLEEP_SOCKET : PS_SLEEP_PIPE);
  }
}

Time SyncObjects::Submit(int device, Duration service, Time now) {
  const std::scoped_lock lock(lock_);
  return device == kNoObject ? now + service : devices_.Submit(device, service, now);
}

Time SyncObjects::Advance(PlayerThread& self, int timer, Duration period, Time now) {
  const std::scoped_lock lock(lock_);
  return timers_.Advance(self, timer, period, now);
}

void SyncObjects::Restart(PlayerThread& self, int timer, Time now) {
  const std::scoped_lock lock(lock_);
  timers_.Restart(self, timer, now);
}

void SyncObjects::Expect(const TaskSpec& spec, PlayerThread* parent) {
  const std::scoped_lock lock(lock_);
  ++living_;
  if (parent != nullptr) ++parent->living_children;
  const size_t index = &spec - workload_.tasks.data();
  if (spec.ends_run && !foreseen_[index]) ++awaited_;
  foreseen_[index] = false;
}

void SyncObjects::AwaitChildren(PlayerThread& self, int64_t fewer_than) {
  Turn turn(*this, self);
  while (self.living_children >= fewer_than && !self.killed)
    turn.Wait(self.joining, PS_SLEEP_CHILD);
}

void SyncObjects::Kill(PlayerThread& victim) {
  Turn turn(*this, victim);
  victim.killed = true;
  if (victim.waits_in != nullptr) {
    turn.Wake(victim);
  } else {
    sem_post(&victim.bell);
  }
}

void SyncObjects::Leave(PlayerThread& self) {
  Turn turn(*this, self);
  if (self.parent != nullptr) {
    --self.parent->living_children;
    turn.WakeFirst(self.parent->joining);
  }
  --living_;
  any_ended_ = true;
  if (workload_.tasks[state_[self.slot].spec].ends_run && --awaited_ == 0)
    state_.Send({PlayerMessage::Kind::kEnd});
  CheckForEnd();
}

// As in the simulator, servers that outlive their clients do not cut a timed run short.
void SyncObjects::CheckForEnd() const {
  if (stuck_ < living_ || (workload_.duration && any_ended_)) return;
  state_.Send(
      {living_ > 0 && !any_ended_ ? PlayerMessage::Kind::kDeadlock : PlayerMessage::Kind::kEnd});
}

}  // namespace plugsched
