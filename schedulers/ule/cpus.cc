#include "schedulers/ule/cpus.h"

namespace plugsched::ule {

Cpus::Cpus(const sdk::Services& services, const Tunables& tunables)
    : Services(services),
      tunables_(tunables),
      topology_(services),
      figures_(cpu_count()),
      queues_(cpu_count()),
      reaches_(cpu_count(), sdk::CpuSet(cpu_count())),
best_by_position_(cpu_count() + Candidates::kLanes, freebsd::kIdleThreadPriority),
candidates_(cpu_count()), jumps_(Dice::JumpsUpTo(cpu_count())) {
  for (Cpu cpu = 0; cpu < cpu_count(); ++cpu) {
    figures_[cpu] = {.info = &cpu_info(cpu), .position = topology_.PositionOf(cpu), .dice = Dice(static_cast<uint32_t>(Random()))};
  }
}

bool Cpus::Announce(const Thread& thread, int old_best, Cpu here) {
  const Cpu cpu = thread.home;
  if (IsTaken(cpu)) return false;
  if (IsIdle(cpu)) {
    Reschedule(cpu);
    return true;
  }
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
  sdk::CpuSet& reach = reaches_[cpu];
  reach.Clear();
  queues_[cpu].ForEach([&](const Thread& thread) { reach.AddAll(thread.allowed()); });
}

void Cpus::NotePolicy(const Thread& thread) {
  const uint32_t policy = thread.policy();
  if (policy != PS_POLICY_NORMAL && policy != PS_POLICY_BATCH && policy != PS_POLICY_IDLE) {
    has_seen_realtime_ = true;
  }
}

void Cpus::RecountRealtime(const Group& group) {
  for (const Cpu cpu : group.cpus) {
    Figures& figures = figures_[cpu];
    const int added = figures.info->realtime_tasks - figures.realtime_in_totals;
    if (added == 0) continue;
    figures.realtime_in_totals += added;
    topology_.Count(cpu, added, 0);
  }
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
