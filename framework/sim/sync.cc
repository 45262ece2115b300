#include "framework/sim/sync.h"

#include "absl/strings/str_cat.h"

namespace plugsched {

void Sync::OnMutexAwaited(Actor& actor, int mutex) {
  // A wait for a mutex has no timeout, even if it follows a wait that had one.
  population_.Stick(actor);
  const Mutex& spec = workload().mutexes[mutex];
  core_.NoteLockAwaited(actor.id, mutex, spec.name, HolderOf(mutex));
  if (spec.inherit) core_.LendThrough(mutex, {&actor.id, 1}, HolderOf(mutex));
  if (lock_ring_.empty()) FindLockRing(actor);
}

// A new ring must pass through `actor`, which is the task that has just begun to wait.
void Sync::FindLockRing(const Actor& actor) {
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

[[gnu::cold, gnu::noinline]] void Sync::OnUnlockWithoutHolding(const Actor& actor, int mutex) {
  if (!misuses_.emplace(actor.spec, actor.step->line, mutex).second) return;
  warnings_.push_back(absl::StrCat(Origin{workload().file, actor.step->line}.Prefix(), "task ",
                                   Quoted(actor.spec->name), " gives up mutex ",
                                   Quoted(workload().mutexes[mutex].name), " without holding it"));
}

}  // namespace plugsched
