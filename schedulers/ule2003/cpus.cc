#include "schedulers/ule2003/cpus.h"

#include <utility>

namespace plugsched::ule2003 {

Cpus::Cpus(const sdk::Services& services, const Tunables& tunables)
    : Services(services),
      tunables_(tunables),
      rules_(Rules::For(tunables)),
      queues_(cpu_count()),
      all_(sdk::CpuSet::All(cpu_count())),
      marked_idle_(all_) {}

// A thread without a slice is passed over whatever its priority, even a kernel or borrowed one.
Thread* Cpus::Choose(Cpu cpu) {
  RunQueue& queue = queues_[cpu];
  bool exchanged = false;
  while (true) {
    Thread* thread = queue.First(Turn::kCurrent);
    if (thread == nullptr) {
      if (std::exchange(exchanged, true)) return queue.First(Turn::kIdle);
      queue.Exchange();
    } else if (thread->slice > 0 || !thread->timeshare()) {
      return thread;
    } else {
      Explain(*thread, "passed over: it has no slice; its nice is ", thread->nice(),
              " and the strongest on CPU ", cpu, " is ", queue.StrongestNice());
      queue.Remove(*thread);
      GrantSlice(*thread);
      thread->lane = queue.LaneFor(Turn::kNext);
      queue.Insert(*thread);
    }
  }
}

// If the first look only handed out slices, the idle thread sees the load and looks again.
Thread* Cpus::ChooseUntilFound(Cpu cpu) {
  Thread* thread = Choose(cpu);
  return thread == nullptr && queues_[cpu].queued() > 0 ? Choose(cpu) : thread;
}

Thread* Cpus::ChooseOrPull(Cpu cpu) {
  Thread* next = ChooseUntilFound(cpu);
  const bool november = tunables_.Is(Snapshot::kNovember);
  const bool only_idle_class = next != nullptr && next->lane == queues_[cpu].LaneFor(Turn::kIdle);
  if (next == nullptr || (november && only_idle_class)) {
    const bool has_given_up = november && marked_idle_.Contains(cpu);
    if (!has_given_up && Pull(cpu)) {
      next = ChooseUntilFound(cpu);
    } else {
      marked_idle_.Add(cpu);
    }
  }
  return next;
}

Cpu Cpus::FirstHome(const Thread& thread) const {
  switch (static_cast<Placement>(tunables_.placement.value())) {
    case Placement::kLeastLoaded: return LeastLoaded(thread.allowed());
    case Placement::kCpuZero: return thread.allowed().First();
    default: return thread.cpu();
  }
}

// CPU sets came later. A thread that is barred from its home goes where the load is least.
Cpu Cpus::SearchForPlace(const Thread& thread) {
  Cpu cpu = thread.MayRunOn(thread.home) ? thread.home : LeastLoaded(thread.allowed());
  while (tunables_.hand_off.enabled() && Load(cpu) > 0) {
    const Cpu idle = marked_idle_.span().FirstShared(thread.allowed());
    if (idle == kNoCpu) break;
    MarkBusy(idle);
    cpu = idle;
  }
  return cpu;
}

void Cpus::TickIdleCpus() const {
  if (!AnyQueued() || idle_cpus().empty()) return;
  const Cpu victim = Victim();
  const auto suits_an_idle_cpu = [&](const Thread& thread) {
    return idle_cpus().FirstShared(thread.allowed()) != kNoCpu;
  };
  const bool can_pull = victim != kNoCpu && queues_[victim].Find(suits_an_idle_cpu) != nullptr;
  for (const Cpu cpu : idle_cpus()) {
    if (can_pull || queues_[cpu].queued() > 0) Reschedule(cpu);
  }
}

// Only the most loaded CPU is asked. From June on, a lone queued thread is out of reach.
Cpu Cpus::Victim() const {
  if (!tunables_.pull.enabled() || !AnyQueued()) return kNoCpu;
  const bool january = tunables_.Is(Snapshot::kJanuary);
  const Cpu victim = MostLoaded(january);
  return january || Load(victim) >= 2 ? victim : kNoCpu;
}

bool Cpus::Pull(Cpu thief) {
  const Cpu victim = Victim();
  if (victim == kNoCpu || victim == thief) return false;
  // Before November the thief runs the victim's own pick, with all its side effects.
  if (!tunables_.Is(Snapshot::kNovember) && Choose(victim) == nullptr) return false;
  Thread* thread = queues_[victim].FirstAllowedOn(thief);
  if (thread != nullptr) Move(*thread, thief, "pulled");
  return thread != nullptr;
}

// June swaps loads of 2 and 1 back and forth. November leaves the running thread out of the count.
void Cpus::Push() {
  const bool november = tunables_.Is(Snapshot::kNovember);
  const Cpu donor = MostLoaded(false);
  const Cpu receiver = LeastLoaded(all_.span());
  if (Load(donor) < 2) return;
  const int surplus = Load(donor) - Load(receiver) - (november ? 1 : 0);
  for (int moves = (surplus + 1) / 2; moves > 0; --moves) {
    Thread* thread = queues_[donor].FirstAllowedOn(receiver);
    if (thread == nullptr) return;
    Move(*thread, receiver, "pushed");
    if (november) Challenge(*thread, receiver);
  }
}

void Cpus::Move(Thread& thread, Cpu receiver, const char* verb) {
  Explain(thread, verb, " from CPU ", thread.home, " (load ", Load(thread.home), ") to CPU ",
          receiver, " (load ", Load(receiver), ")");
  Remove(thread);
  Add(thread, receiver);
}

// In both searches the lowest number wins a tie.
Cpu Cpus::LeastLoaded(sdk::CpuSpan among) const {
  Cpu least = among.First();
  for (const Cpu cpu : among) {
    if (Load(cpu) < Load(least)) least = cpu;
  }
  return least;
}

Cpu Cpus::MostLoaded(bool queued_only) const {
  Cpu most = 0;
  int highest = 0;
  for (Cpu cpu = 0; cpu < cpu_count(); ++cpu) {
    const int load = queued_only ? queues_[cpu].queued() : Load(cpu);
    if (load <= highest) continue;
    highest = load;
    most = cpu;
  }
  return most;
}

std::string Cpus::Describe() const {
  std::string text;
  for (const Cpu cpu : all_) {
    if (Load(cpu) == 0) continue;
    text += sdk::Text("CPU ", cpu, " load ", Load(cpu), queues_[cpu].Describe(), "\n");
  }
  return text;
}

}  // namespace plugsched::ule2003
