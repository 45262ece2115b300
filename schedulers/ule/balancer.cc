#include "schedulers/ule/balancer.h"

#include <algorithm>

#include "schedulers/ule/search.h"

namespace plugsched::ule {
namespace {

constexpr Cpu kBootCpu = 0;
constexpr int64_t kPushIntervalTicks = freebsd::kClocks.stat_hz;

}  // namespace

Balancer::Balancer(Cpus& cpus) : cpus_(cpus), flat_machine_{.cpus = cpus.topology().root().cpus} {}

void Balancer::Start() {
  candidates_.resize(cpus_.cpu_count());
  balance_tick_ = cpus_.tunables().balance_interval.value();
  push_tick_ = kPushIntervalTicks;
}

void Balancer::Tick() {
  if (cpus_.cpu_count() == 1) return;
  const Tunables& tunables = cpus_.tunables();
  cpus_.HoldRings(true);
  if (tunables.balance.enabled() && IsDue(balance_tick_, tunables.balance_interval.value())) {
    Balance();
  }
  if (tunables.random_push.enabled() && IsDue(push_tick_, kPushIntervalTicks)) PushAtRandom();
  cpus_.HoldRings(false);
}

// Passes that fell while the whole machine was idle had nothing to do, and are skipped.
bool Balancer::IsDue(int64_t& due_tick, int64_t interval) {
  bool due = false;
  while (due_tick <= cpus_.ticks()) {
    due = due_tick == cpus_.ticks();
    due_tick += std::max<int64_t>(interval / 2, 1) + cpus_.dice(kBootCpu).Roll() % interval;
  }
  return due;
}

void Balancer::Balance() {
  const bool is_13 = cpus_.tunables().is_13();
  std::ranges::fill(candidates_, 1);
  MostLoadedSearch search(cpus_, kBootCpu,
                          {.least_load = is_13 ? 2 : 1, .must_have_queued = is_13});
  while (true) {
    const Cpu donor =
        search.Among(cpus_.topology().root(), [&](Cpu cpu) { return candidates_[cpu] != 0; });
    if (donor == kNoCpu) return;
    candidates_[donor] = 0;
    if (cpus_.Load(donor) == 1) {
      AskToChooseAgain(donor);
      return;
    }
    if (cpus_.queue(donor).size() > 0 && !Relieve(donor)) return;
  }
}

// Moves one thread at most, for a difference in load of as little as one. Returns false if no CPU
// is less loaded, which ends the pass.
bool Balancer::Relieve(Cpu donor) {
  const RunQueue& queue = cpus_.queue(donor);
  const Group& machine = cpus_.topology().root();
  const auto may_receive = [&](Cpu cpu) {
    return candidates_[cpu] != 0 && cpus_.Load(cpu) < cpus_.Load(donor);
  };
  LeastLoadedSearch search(cpus_, kBootCpu, donor, true);
  Cpu receiver = search.Among(machine, may_receive);
  if (receiver == kNoCpu) return false;
  if (queue.OfferTo(receiver) == nullptr) {
    // One search finds what the original reaches by trying receivers in turn.
    receiver = search.Among(
        machine, [&](Cpu cpu) { return may_receive(cpu) && queue.OfferTo(cpu) != nullptr; });
    if (receiver == kNoCpu) return true;
  }
  candidates_[receiver] = 0;
  Move(*queue.OfferTo(receiver), receiver, "the balancer");
  return true;
}

// A lone thread may be sharing a core or a cache while another stands empty.
void Balancer::AskToChooseAgain(Cpu cpu) {
  Thread* running = sdk::Scheduler<Thread>::TaskOf(cpus_.cpu_info(cpu).current);
  if (running == nullptr) return;
  running->chooses_again = true;
  cpus_.Reschedule(cpu);
}

// Not in FreeBSD. It ignores the topology, whose totals can keep a surplus in one part of the tree.
void Balancer::PushAtRandom() {
  if (std::ranges::any_of(flat_machine_.cpus, [&](Cpu cpu) { return cpus_.LooksIdle(cpu); }))
    return;
  // The flat group is not part of the tree, so it has no total of queued threads.
  MostLoadedSearch search(cpus_, kBootCpu, {.least_load = 2, .must_have_queued = false});
  const Cpu donor =
      search.Among(flat_machine_, [&](Cpu cpu) { return cpus_.queue(cpu).ring().size() > 0; });
  if (donor == kNoCpu) return;
  const int others = cpus_.cpu_count() - 1;
  const Cpu receiver = (donor + 1 + cpus_.dice(kBootCpu).Roll() % others) % cpus_.cpu_count();
  if (Thread* hog = cpus_.queue(donor).ring().OfferTo(receiver)) {
    Move(*hog, receiver, "the random push");
  }
}

void Balancer::Move(Thread& thread, Cpu receiver, const char* mover) {
  cpus_.Explain(thread, mover, " moves it from CPU ", thread.home, " (load ",
                cpus_.Load(thread.home), ") to CPU ", receiver, " (load ", cpus_.Load(receiver),
                ")");
  cpus_.Remove(thread);
  const int old_best = cpus_.Add(thread, receiver);
  // 13.0 forgets the preemption test on the balancing CPU.
  if (cpus_.tunables().is_13() && receiver == kBootCpu && !cpus_.IsIdle(receiver)) return;
  cpus_.Announce(thread, old_best, kBootCpu);
}

}  // namespace plugsched::ule
