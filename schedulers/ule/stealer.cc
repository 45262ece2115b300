#include "schedulers/ule/stealer.h"

#include <utility>

#include "schedulers/ule/search.h"

namespace plugsched::ule {

void Stealer::Start() {
  const Tunables& tunables = cpus_.tunables();
  if (cpus_.cpu_count() == 1 || !tunables.steal_idle.enabled()) return;
  for (Cpu cpu = 0; cpu < cpus_.cpu_count(); ++cpu) {
    SetIdleTicks(cpu, tunables.always_steal.enabled());
  }
}

void Stealer::BeforePick(Cpu cpu, uint32_t reason) {
  if (cpus_.cpu_count() == 1) return;
  const Tunables& tunables = cpus_.tunables();
  const bool enabled = tunables.steal_idle.enabled();
  if (reason != PS_PICK_SOFT || cpus_.Load(cpu) > 0) ++activity_[cpu].switches;
  if (cpus_.Load(cpu) > 0) return;
  if (reason == PS_PICK_BLOCKED && (enabled || tunables.is_13())) StealWhileSwitching(cpu);
  if (!enabled) return;
  if (cpus_.Load(cpu) == 0) StealWhenIdle(cpu);
  SetIdleTicks(cpu, true);
}

void Stealer::Tick(Cpu cpu) {
  Activity& activity = activity_[cpu];
  const bool changed = activity.earlier_switches > 0;
  activity.earlier_switches = std::exchange(activity.switches, cpus_.Load(cpu));
  if (!cpus_.IsIdle(cpu)) return;
  const bool persists = cpus_.tunables().always_steal.enabled();
  if ((changed || persists) && cpus_.AnyQueued()) cpus_.Reschedule(cpu);
  if (activity.earlier_switches == 0 && !persists) SetIdleTicks(cpu, false);
}

// One attempt, close by: the first victim is the only one, even if it has nothing to give.
void Stealer::StealWhileSwitching(Cpu thief) {
  if (!cpus_.AnyQueued()) return;
  const Tunables& tunables = cpus_.tunables();
  const Group* group = &cpus_.topology().LeafOf(thief);
  for (int64_t level = 0; level < tunables.trysteal_limit.value() && group != nullptr; ++level) {
    const Cpu victim =
        Search(cpus_, thief).MostLoaded(*group, tunables.steal_thresh.value(), [&](Cpu cpu) {
          return cpus_.queue(cpu).size() > 0;
        });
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
  for (const Group* group = &cpus_.topology().LeafOf(thief); group != nullptr;
       group = group->parent) {
    const Cpu victim = Search(cpus_, thief)
                           .MostLoaded(*group, cpus_.tunables().steal_thresh.value(), [&](Cpu cpu) {
                             return cpus_.queue(cpu).OfferTo(thief) != nullptr;
                           });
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

void Stealer::SetIdleTicks(Cpu cpu, bool enabled) {
  if (std::exchange(activity_[cpu].ticks_when_idle, enabled) != enabled) {
    cpus_.TickWhenIdle(cpu, enabled);
  }
}

}  // namespace plugsched::ule
