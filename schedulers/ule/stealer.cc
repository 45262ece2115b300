#include "schedulers/ule/stealer.h"

#include "schedulers/ule/search.h"

namespace plugsched::ule {

void Stealer::LookForWork(Cpu cpu, uint32_t reason, bool was_idle) {
  if (cpus_.cpu_count() == 1) return;
  const Tunables& tunables = cpus_.tunables();
  const bool enabled = tunables.steal_idle.enabled();
  IdleThread& idle_thread = idle_threads_[cpu];
  if (reason == PS_PICK_BLOCKED && (enabled || tunables.is_13())) StealWhileSwitching(cpu);
  if (!enabled || cpus_.Load(cpu) > 0) return;
  // An idle CPU that has no work is asked to pick only when its idle thread tries to steal.
  if (was_idle || idle_thread.Resume() || tunables.always_steal.enabled()) StealWhenIdle(cpu);
  if (cpus_.Load(cpu) > 0) idle_thread.NoteSteal();
}

void Stealer::Tick(Cpu cpu, const Thread* running) {
  if (cpus_.cpu_count() == 1) return;
  idle_threads_[cpu].BusyTick(cpus_.ticks(), cpus_.Load(cpu));
  if (cpus_.queue(cpu).size() > 0) WakeThieves(cpu, running);
}

// A try that is bound to fail is not played out. Otherwise two threads that are pinned to one CPU
// would make every idle CPU of a large machine search the whole machine, tick after tick.
void Stealer::WakeThieves(Cpu victim, const Thread* running) {
  const Tunables& tunables = cpus_.tunables();
  if (!tunables.steal_idle.enabled() || cpus_.Load(victim) < tunables.steal_thresh.value()) return;
  const auto next_thief = [&](Cpu from) {
    return cpus_.idle_cpus().FirstShared(cpus_.ReachOf(victim), from);
  };
  if (next_thief(0) != kNoCpu) cpus_.RecomputeReach(victim);
  // A thread whose slice has just ended may be in the queue by the time that a thief looks.
  if (running != nullptr && running->slice_ended) cpus_.ExtendReach(*running);
  for (Cpu thief = next_thief(0); thief != kNoCpu; thief = next_thief(thief + 1)) {
    if (idle_threads_[thief].IdleUntil(cpus_.ticks()) || tunables.always_steal.enabled()) {
      cpus_.Reschedule(thief);
    }
  }
}

// One attempt, close by: the first victim is the only one, even if it has nothing to give.
void Stealer::StealWhileSwitching(Cpu thief) {
  if (!cpus_.AnyQueued()) return;
  const Tunables& tunables = cpus_.tunables();
  MostLoadedSearch search(cpus_, thief, {.least_load = tunables.steal_thresh.value()});
  const Group* group = &cpus_.topology().LeafOf(thief);
  for (int64_t level = 0; level < tunables.trysteal_limit.value() && group != nullptr; ++level) {
    const Cpu victim = search.Among(*group, [](Cpu /*cpu*/) { return true; });
    if (victim != kNoCpu) {
      Steal(thief, victim);
      return;
    }
    group = group->parent;
  }
}

// The original drops useless victims one search at a time; leaving them out at once is the same.
void Stealer::StealWhenIdle(Cpu thief) {
  if (!cpus_.AnyQueued()) return;
  MostLoadedSearch search(cpus_, thief, {.least_load = cpus_.tunables().steal_thresh.value()});
  for (const Group* group = &cpus_.topology().LeafOf(thief); group != nullptr;
       group = group->parent) {
    const Cpu victim =
        search.Among(*group, [&](Cpu cpu) { return cpus_.queue(cpu).OfferTo(thief) != nullptr; });
    if (victim != kNoCpu) {
      Steal(thief, victim);
      return;
    }
  }
}

void Stealer::Steal(Cpu thief, Cpu victim) {
  Thread* thread = cpus_.queue(victim).OfferTo(thief);
  if (thread == nullptr) return;
  cpus_.Remove(*thread);
  cpus_.Add(*thread, thief);
  cpus_.Explain(*thread, "stolen from CPU ", victim, " by CPU ", thief,
                ", which had nothing to run");
}

}  // namespace plugsched::ule
