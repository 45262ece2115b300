#include "schedulers/ule/cpus.h"

namespace plugsched::ule {

Cpus::Cpus(const sdk::Services& services, const Tunables& tunables)
    : Services(services),
      tunables_(tunables),
      topology_(services),
      loads_(services, topology_),
      queues_(cpu_count()),
      all_(sdk::CpuSet::All(cpu_count())),
      reaches_(cpu_count(), {.of_restricted = sdk::CpuSet(cpu_count())}),
      dice_(cpu_count()),
      jumps_(Dice::JumpsUpTo(cpu_count())),
      candidates_(cpu_count()) {
  for (Dice& dice : dice_) dice = Dice(static_cast<uint32_t>(Random()));
}

// The preemption test for a CPU that is not idle.
bool Cpus::Challenge(const Thread& thread, int old_best, Cpu here) {
  const Cpu cpu = thread.home;
  if (IsTaken(cpu)) return false;
  const int running = PriorityOn(cpu);
  if (cpu == here) {
    if (thread.priority >= running) return false;
    Reschedule(cpu, tunables_.PreemptsHard(thread.priority, running) ? PS_PICK_HARD : PS_PICK_SOFT);
    return true;
  }
  // Another CPU is either interrupted or not told at all; there is no soft reschedule from afar.
  const int rival = tunables_.is_13() ? running : old_best;
  if (!IsWorthAnInterrupt(thread.priority, rival) || running <= Best(cpu)) return false;
  Reschedule(cpu, PS_PICK_HARD);
  return true;
}

bool Cpus::IsWorthAnInterrupt(int priority, int rival) const {
  if (priority >= rival) return false;
  const int batch = tunables_.scale.best_batch();
  return tunables_.PreemptsHard(priority, rival) ||
         (tunables_.preempt_thresh.enabled() && priority < batch && rival >= batch);
}

void Cpus::RecomputeReach(Cpu cpu) {
  reaches_[cpu].of_restricted.Clear();
  reaches_[cpu].everywhere = false;
  queues_[cpu].ForEach([&](const Thread& thread) { ExtendReach(thread); });
}

std::string Cpus::Describe() const {
  std::string text;
  for (Cpu cpu = 0; cpu < cpu_count(); ++cpu) {
    if (Load(cpu) == 0) continue;
    text += sdk::Text("CPU ", cpu, " load ", Load(cpu), " best ", Best(cpu),
                      queues_[cpu].Describe(), "\n");
  }
  return text;
}

}  // namespace plugsched::ule
