#include "framework/sim/sync.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace plugsched {

Sync::Sync(const Workload& workload, Core& core, Population& population)
    : workload_(workload),
      core_(core),
      population_(population),
      mutexes_(workload.mutexes.size()),
      conditions_(workload.conditions.size()),
      barriers_(workload.barriers.size()),
      pipes_(workload.pipes.size()) {
  for (const Semaphore& semaphore : workload.semaphores) semaphores_.push_back({semaphore.initial});
}

void Sync::Join(Waiters& waiters, Actor& actor) const {
  actor.waits_in = &waiters;
  const int priority = core_.task(actor.id).realtime_priority;
  // From the front, since a waiter's priority may have changed and left the queue out of order.
  Actor* behind = priority > 0 ? waiters.front() : nullptr;
  while (behind != nullptr && core_.task(behind->id).realtime_priority >= priority) {
    behind = Waiters::Next(*behind);
  }
  behind != nullptr ? waiters.InsertBefore(*behind, actor) : waiters.PushBack(actor);
}

void Sync::Forget(Actor& actor) {
  if (Waiters::IsQueued(actor)) actor.waits_in->Remove(actor);
}

void Sync::Lock(Actor& actor, int mutex) {
  if (mutexes_[mutex].holder == TaskId::kNone) {
    mutexes_[mutex].holder = actor.id;
    return;
  }
  population_.BlockUntilWoken(actor, PS_SLEEP_LOCK, workload_.mutexes[mutex].kernel);
  AwaitMutex(actor, mutex);
}

// Queues a task that is already blocked for a mutex that is held.
void Sync::AwaitMutex(Actor& actor, int mutex) {
  Join(mutexes_[mutex].waiters, actor);
  actor.awaited_mutex = mutex;
  core_.NoteLockAwaited(actor.id, mutex, workload_.mutexes[mutex].name, HolderOf(mutex));
  if (workload_.mutexes[mutex].inherit) {
    if (mutexes_[mutex].waiters.size() <= kMaxLenders) {
      core_.Lend({&actor.id, 1}, HolderOf(mutex));
    } else if (status_.ok()) {
      status_ = At(
          {workload_.file, actor.step->line},
          BadInput("at ", FormatDuration(core_.now()), " more than the limit of ", kMaxLenders,
                   " tasks wait for the inheriting mutex ", Quoted(workload_.mutexes[mutex].name)));
    }
  }
  if (!lock_ring_.empty()) return;

  const auto next = [&](const Actor& waiter) -> const Actor* {
    if (waiter.awaited_mutex == kNoObject) return nullptr;
    return population_.Find(HolderOf(waiter.awaited_mutex));
  };
  const Actor* holder = next(actor);
  while (holder != nullptr && holder != &actor) holder = next(*holder);
  while (holder != nullptr && (lock_ring_.empty() || holder != &actor)) {
    lock_ring_.push_back(holder);
    holder = next(*holder);
  }
}

void Sync::Unlock(Actor& actor, int mutex) {
  MutexState& state = mutexes_[mutex];
  if (state.holder != actor.id) {
    if (misused_steps_.insert(actor.step).second) {
      warnings_.push_back(absl::StrCat(
          Origin{workload_.file, actor.step->line}.Prefix(), "task ", Quoted(actor.spec->name),
          " gives up mutex ", Quoted(workload_.mutexes[mutex].name), " without holding it"));
    }
    return;
  }
  const bool inherit = workload_.mutexes[mutex].inherit;
  Actor* heir = state.waiters.front();
  std::vector<TaskId> lenders;
  if (inherit) {
    // A waiter's priority may have risen since it came, through a lock that it holds itself.
    for (Actor& waiter : state.waiters) {
      lenders.push_back(waiter.id);
      if (core_.task(waiter.id).realtime_priority > core_.task(heir->id).realtime_priority) {
        heir = &waiter;
      }
    }
  }
  state.holder = heir != nullptr ? heir->id : TaskId::kNone;
  if (heir == nullptr) return;
  state.waiters.Remove(*heir);
  heir->awaited_mutex = kNoObject;
  core_.NoteLockPassed(heir->id, mutex);
  if (inherit) {
    core_.Lend(lenders, TaskId::kNone);
    std::erase(lenders, heir->id);
    core_.Lend(lenders, heir->id);
  }
  population_.Wake(*heir, actor);
}

void Sync::Post(Actor& actor, int semaphore) {
  if (Actor* waiter = semaphores_[semaphore].waiters.PopFront()) {
    population_.Wake(*waiter, actor);
  } else {
    ++semaphores_[semaphore].count;
  }
}

bool Sync::TryTake(int semaphore) {
  if (semaphores_[semaphore].count == 0) return false;
  --semaphores_[semaphore].count;
  return true;
}

void Sync::Take(Actor& actor, int semaphore, bool uninterruptible) {
  if (TryTake(semaphore)) return;
  Join(semaphores_[semaphore].waiters, actor);
  population_.BlockUntilWoken(actor, PS_SLEEP_LOCK, uninterruptible);
}

void Sync::Wait(Actor& actor, int condition, int mutex) {
  if (mutex != kNoObject) Unlock(actor, mutex);
  Join(conditions_[condition], actor);
  population_.BlockUntilWoken(actor, PS_SLEEP_LOCK);
}

// A waiter whose mutex is held moves to that mutex's queue without waking in between.
void Sync::Signal(Actor& actor, int condition, bool all) {
  while (Actor* waiter = conditions_[condition].PopFront()) {
    const int mutex = waiter->step->second_object;
    if (mutex != kNoObject && HolderOf(mutex) != TaskId::kNone) {
      AwaitMutex(*waiter, mutex);
    } else {
      if (mutex != kNoObject) mutexes_[mutex].holder = waiter->id;
      population_.Wake(*waiter, actor);
    }
    if (!all) break;
  }
}

void Sync::Arrive(Actor& actor, int barrier) {
  Waiters& waiters = barriers_[barrier];
  if (waiters.size() + 1 < workload_.barriers[barrier].parties) {
    Join(waiters, actor);
    population_.BlockUntilWoken(actor, PS_SLEEP_LOCK);
    return;
  }
  while (Actor* waiter = waiters.PopFront()) population_.Wake(*waiter, actor);
}

void Sync::Transfer(Actor& actor, int pipe, bool writing) {
  PipeState& state = pipes_[pipe];
  const Pipe& spec = workload_.pipes[pipe];
  const int64_t available = writing ? spec.capacity - state.items : state.items;
  const int64_t moved = std::min(actor.items_left, available);
  state.items += writing ? moved : -moved;
  actor.items_left -= moved;
  const bool done = actor.items_left == 0;

  Waiters& own_side = writing ? state.writers : state.readers;
  Waiters& other_side = writing ? state.readers : state.writers;
  if (moved > 0 && !other_side.empty()) {
    population_.Wake(*other_side.PopFront(), actor, !done || WillBlockNext(actor));
  }
  if (moved < available && !own_side.empty()) population_.Wake(*own_side.PopFront(), actor);
  if (done) return;
  Join(own_side, actor);
  population_.BlockUntilWoken(actor, spec.socket ? PS_SLEEP_SOCKET : PS_SLEEP_PIPE);
}

bool Sync::WillBlockNext(const Actor& actor) const {
  const Step* next = Cursor(actor.cursor).Next();
  if (next == nullptr) return true;
  switch (next->action) {
    case Action::kSleep:
    case Action::kDisk:
    case Action::kNet:
    case Action::kWait: return true;
    case Action::kTake: return semaphores_[next->object].count == 0;
    case Action::kRead: return pipes_[next->object].items < next->number;
    case Action::kWrite:
      return pipes_[next->object].items + next->number > workload_.pipes[next->object].capacity;
    default: return false;
  }
}

}  // namespace plugsched
