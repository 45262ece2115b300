#include "framework/sim/processors.h"

#include <algorithm>
#include <bit>

#include "absl/numeric/int128.h"

namespace plugsched {

Processors::Processors(const Machine& machine)
    : machine_(machine),
      topology_(machine.Layout()),
      siblings_compete_(machine.cpus_per_core > 1 && machine.smt_speed != kUnitSpeed),
      caches_cost_(machine.core_refill + machine.cache_refill + machine.node_refill > Duration(0)),
      cpus_(machine.cpus),
      first_leaf_(std::bit_ceil(std::max<size_t>(2, cpus_.size()))),
      entries_(2 * first_leaf_, UINT64_MAX) {
  entries_[0] = 0;
  for (Cpu cpu = 0; cpu < machine.cpus; ++cpu) cpus_[cpu].speed = machine.SpeedOf(cpu);
}

Duration Processors::Start(Cpu cpu, Actor& actor, bool resumed, Time now) {
  Duration switch_cost = resumed ? Duration(0) : machine_.switch_cost;
  if (cpus_[cpu].vacated < now) switch_cost += machine_.idle_exit;
  Footprint& footprint = actor.footprint;
  if (caches_cost_) footprint.refill = std::max(footprint.refill, RefillFor(footprint, cpu, now));
  cpus_[cpu].actor = &actor;
  cpus_[cpu].counted_until = now + switch_cost;
  siblings_compete_ ? ShareCore(cpu, now) : Reschedule(cpu);
  return switch_cost;
}

void Processors::Stop(Cpu cpu, Time now) {
  // Most tasks stop at the end of a burst, when their progress has just been counted.
  now > cpus_[cpu].counted_until ? StopInMidBurst(cpu, now) : Vacate(cpu, now);
}

[[gnu::flatten, gnu::noinline]] void Processors::StopInMidBurst(Cpu cpu, Time now) {
  CountProgress(cpu, now);
  Vacate(cpu, now);
}

void Processors::Vacate(Cpu cpu, Time now) {
  Processor& processor = cpus_[cpu];
  processor.actor->footprint.cpu = cpu;
  processor.actor->footprint.left_at = now;
  processor.actor = nullptr;
  processor.vacated = now;
  processor.held = false;
  siblings_compete_ ? ShareCore(cpu, now) : SetDue(cpu, kNever);
}

void Processors::EndBurst(Cpu cpu, Time now) {
  Processor& processor = cpus_[cpu];
  if (processor.actor->footprint.refill > Duration(0)) CountProgress(cpu, now);
  processor.counted_until = std::max(processor.counted_until, now);
  processor.actor->burst = {};
}

[[gnu::noinline]] void Processors::Hold(Cpu cpu) {
  cpus_[cpu].held = true;
  held_.push_back(cpu);
  Reschedule(cpu);
}

[[gnu::noinline]] void Processors::ReleaseEachHeld() {
  for (const Cpu cpu : held_) {
    cpus_[cpu].held = false;
    Reschedule(cpu);
  }
  held_.clear();
}

Duration Processors::RefillFor(const Footprint& footprint, Cpu cpu, Time now) const {
  if (footprint.cpu == kNoCpu) return {};
  const CpuPlace& from = topology_[footprint.cpu];
  const CpuPlace& to = topology_[cpu];
  if (from.node != to.node) return machine_.node_refill;
  if (from.cache != to.cache) return machine_.cache_refill;
  const bool cold = from.core != to.core || now - footprint.left_at >= machine_.cache_lifetime;
  return cold ? machine_.core_refill : Duration(0);
}

void Processors::CountProgress(Cpu cpu, Time now) {
  Processor& processor = cpus_[cpu];
  if (processor.actor == nullptr || now <= processor.counted_until) return;
  Duration done = now - processor.counted_until;
  processor.counted_until = now;
  if (processor.speed != kUnitSpeed) {
    done =
        Duration(static_cast<int64_t>(absl::int128(done.count()) * processor.speed / kUnitSpeed));
  }
  Duration& refill = processor.actor->footprint.refill;
  Duration& work = processor.actor->burst.work;
  const Duration refilled = std::min(refill, done);
  refill -= refilled;
  if (work != kNever) work -= std::min(work, done - refilled);
}

// Sets the speeds on a core, one of whose CPUs has just become busy or free.
[[gnu::noinline]] void Processors::ShareCore(Cpu cpu, Time now) {
  const Cpu first = cpu - cpu % machine_.cpus_per_core;
  const Cpu end = std::min(first + machine_.cpus_per_core, machine_.cpus);
  const auto busy = std::count_if(cpus_.begin() + first, cpus_.begin() + end,
                                  [](const Processor& other) { return other.actor != nullptr; });
  const int64_t factor = busy > 1 ? machine_.smt_speed : kUnitSpeed;
  for (Cpu sibling = first; sibling < end; ++sibling) {
    CountProgress(sibling, now);
    cpus_[sibling].speed = machine_.SpeedOf(sibling) * factor / kUnitSpeed;
    Reschedule(sibling);
  }
}

void Processors::Reschedule(Cpu cpu) {
  const Processor& processor = cpus_[cpu];
  const Actor* actor = processor.actor;
  if (actor == nullptr || processor.held || actor->burst.work == kNever) {
    SetDue(cpu, kNever);
  } else if (actor->burst.work == Duration(0)) {
    SetDue(cpu, std::max(processor.counted_until, actor->burst.busy_until));
  } else {
    SetDue(cpu, processor.counted_until +
                    TimeFor(actor->footprint.refill + actor->burst.work, processor.speed));
  }
}

void Processors::SetDue(Cpu cpu, Time due) {
  uint64_t best = due < kNotDue ? static_cast<uint64_t>(due.count()) * kMaxCpus + cpu : UINT64_MAX;
  size_t place = first_leaf_ + cpu;
  if (entries_[place] == best) return;
  if (best < entries_[place]) {
    // An earlier time replaces only the entries that it beats. Entry 0 is never beaten.
    for (; best < entries_[place]; place /= 2) entries_[place] = best;
    return;
  }
  do {
    entries_[place] = best;
    place ^= 1;
    best = std::min(best, entries_[place]);
    place /= 2;
  } while (place != 1);
  entries_[1] = best;
}

}  // namespace plugsched
