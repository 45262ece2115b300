#include "schedulers/linux26/balancer.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace plugsched::linux26 {
namespace {

constexpr int kInitialIntervalMs = 1;

// How far the interval grows while affinity is what prevents a balance.
constexpr int kLongestBarredIntervalMs = 512;

// Failures beyond a domain's patience that are borne before asking for a push.
constexpr int kFailuresBeforePush = 2;

// The CPUs' clocks are spread over one second, by their share of the most that the kernel is built
// for. A larger machine is taken to have a kernel built to its size.
constexpr int kDefaultMaxCpus = 32;

}  // namespace

Balancer::Balancer(const sdk::Services& services, const Domains& domains, Loads& loads,
                   std::span<const RunQueue> queues, Owner& owner)
    : services_(services),
      domains_(domains),
      loads_(loads),
      queues_(queues),
      owner_(owner),
      finder_(domains, loads),
      cpus_(services.cpu_count()) {
  const int most_cpus = std::max(kDefaultMaxCpus, services.cpu_count());
  for (Cpu cpu = 0; cpu < services.cpu_count(); ++cpu) {
    const int64_t stagger_ticks = int64_t{services.hz()} * cpu / most_cpus;
    for (const Domain& domain : domains.Of(cpu)) {
      Pace& pace = PaceOf(cpu, domain);
      pace.last_tick = -stagger_ticks;
      SetInterval(pace, *domain.rules, kInitialIntervalMs);
    }
    services.TickWhenIdle(cpu, !domains.Of(cpu).empty());
  }
}

// ---- When to balance ----

void Balancer::SetInterval(Pace& pace, const Rules& rules, int interval_ms) const {
  if (std::exchange(pace.interval_ms, interval_ms) == interval_ms) return;
  pace.idle_ticks = sdk::MillisecondsToTicks(interval_ms, services_.hz());
  pace.busy_ticks = sdk::MillisecondsToTicks(interval_ms * rules.busy_factor, services_.hz());
}

void Balancer::SlowDown(Pace& pace, const Rules& rules, int limit_ms) const {
  if (pace.interval_ms < limit_ms) SetInterval(pace, rules, 2 * pace.interval_ms);
}

bool Balancer::IsCoreIdle(Cpu cpu) const {
  return std::ranges::all_of(domains_.SiblingsOf(cpu),
                             [&](Cpu sibling) { return loads_.IsIdle(sibling); });
}

[[gnu::flatten]] void Balancer::VisitDomains(Cpu cpu) {
  Mode mode = loads_.IsIdle(cpu) && loads_.TasksOn(cpu) == 0 ? Mode::kIdle : Mode::kBusy;
  int64_t busy_due_tick = std::numeric_limits<int64_t>::max();
  for (const Domain& domain : domains_.Of(cpu)) {
    Pace& pace = PaceOf(cpu, domain);
    const int64_t period = pace.PeriodTicks(mode);
    if (services_.ticks() - pace.last_tick >= period) {
      // Not set to the present: a CPU that is behind tries at every tick until it has caught up.
      pace.last_tick += period;
      const bool moved = Attempt(cpu, domain, mode);
      if (moved || (domain.tier == Tier::kSiblings && !IsCoreIdle(cpu))) mode = Mode::kBusy;
    }
    busy_due_tick = std::min(busy_due_tick, pace.last_tick + pace.busy_ticks);
  }
  cpus_[cpu].busy_due_tick = busy_due_tick;
  if (mode == Mode::kIdle) DozeIfSettled(cpu);
}

// Returns whether anything moved.
[[gnu::noinline]] bool Balancer::Attempt(Cpu cpu, const Domain& domain, Mode mode) {
  Pace& pace = PaceOf(cpu, domain);
  const Rules& rules = *domain.rules;
  const Imbalance imbalance = finder_.Find(domain, mode);
  if (imbalance.balanced()) {
    pace.failures = 0;
    SlowDown(pace, rules, rules.longest_interval_ms);
    return false;
  }

  const Haul haul = Pull({cpu, imbalance, WarmAfterNs(cpu, domain, mode)});
  pace.failures = haul.moved > 0 || haul.all_barred ? 0 : pace.failures + 1;
  if (haul.all_barred) {
    SlowDown(pace, rules, kLongestBarredIntervalMs);
  } else if (pace.failures > rules.patience + kFailuresBeforePush) {
    Escalate(cpu, domain, imbalance.source);
  } else {
    SetInterval(pace, rules, rules.shortest_interval_ms);
  }
  return haul.moved > 0;
}

void Balancer::Escalate(Cpu cpu, const Domain& domain, Cpu source) {
  Pace& pace = PaceOf(cpu, domain);
  const Rules& rules = *domain.rules;
  const Task* running = owner_.RunningOn(source);
  // An idle CPU runs its idle thread, which is barred from every other CPU.
  if (running != nullptr ? !running->MayRunOn(cpu) : loads_.IsIdle(source)) {
    SlowDown(pace, rules, kLongestBarredIntervalMs);
    return;
  }

  pace.failures = rules.patience + 1;
  if (cpus_[source].push_to != kNoCpu) {
    SetInterval(pace, rules, rules.shortest_interval_ms);
    return;
  }
  SlowDown(pace, rules, rules.longest_interval_ms);
  cpus_[source].push_to = cpu;
  // A taken CPU does not pick, and runs nothing of ours that would have to be stopped.
  services_.IsTaken(source) ? Push(source) : services_.Reschedule(source, PS_PICK_HARD);
}

void Balancer::Push(Cpu source) {
  const Cpu destination = std::exchange(cpus_[source].push_to, kNoCpu);
  const Domain& domain = domains_.Joining(destination, source);
  MoveTasks({.destination = destination,
             .imbalance = {.tasks = 1, .source = source},
             .warm_after_ns = WarmAfterNs(destination, domain, Mode::kIdle),
             .takes_running_task = true});
}

void Balancer::BalanceNewlyIdle(Cpu cpu) {
  for (const Domain& domain : domains_.Of(cpu)) {
    if (!domain.rules->balances_when_newly_idle) continue;
    const Imbalance imbalance = finder_.Find(domain, Mode::kNewlyIdle);
    const bool moved = !imbalance.balanced() &&
                       Pull({cpu, imbalance, WarmAfterNs(cpu, domain, Mode::kNewlyIdle)}).moved > 0;
    // A busy sibling ends the search. In the original the departing task still holds this CPU,
    // which so counts as its own busy sibling.
    const bool sibling_busy = domain.tier == Tier::kSiblings;
    if (moved || (imbalance.balanced() && !sibling_busy)) PaceOf(cpu, domain).failures = 0;
    if (moved || sibling_busy) return;
  }
}

// ---- Which tasks to move ----

// A task that ran after this time is left with its cache.
int64_t Balancer::WarmAfterNs(Cpu cpu, const Domain& domain, Mode mode) {
  const bool out_of_patience = PaceOf(cpu, domain).failures > domain.rules->patience &&
                               (mode != Mode::kNewlyIdle || owner_.NewlyIdleCpuTakesWarmTasks());
  if (out_of_patience) return std::numeric_limits<int64_t>::max();
  return sdk::TimeOfTick(services_.ticks(), services_.hz()) - domain.rules->cache_warm_ns;
}

Balancer::Haul Balancer::Pull(const Request& request) {
  return loads_.TasksOn(request.imbalance.source) > 1 ? MoveTasks(request) : Haul{};
}

Balancer::Haul Balancer::MoveTasks(const Request& request) {
  const Cpu source = request.imbalance.source;
  const bool any_cold = queues_[source].earliest_run_ns() <= request.warm_after_ns;
  // The affinity of a real-time task is not known here, so it is taken to be free.
  Haul haul{.all_barred = !services_.IsTaken(source)};
  // A task that has just been pushed here still has the state of a running task, but can be moved.
  const Task* running = request.takes_running_task ? nullptr : owner_.RunningOn(source);
  const Task* warm = nullptr;
  queues_[source].VisitInMigrationOrder([&](Task& task) {
    if (!task.MayRunOn(request.destination)) return true;
    haul.all_barred = false;
    if (&task == running) return true;
    if (task.last_ran_ns > request.warm_after_ns) {
      warm = &task;
      return any_cold;
    }
    services_.Explain(task, request.takes_running_task ? "pushed" : "pulled", " from CPU ", source,
                      " to CPU ", request.destination, " to even out the load");
    owner_.Migrate(task, request.destination);
    return ++haul.moved < request.imbalance.tasks;
  });
  if (warm != nullptr && haul.moved == 0) {
    services_.Explain(*warm, "not pulled to CPU ", request.destination, ": its cache on CPU ",
                      source, " is still warm");
  }
  return haul;
}

// ---- Dozing ----

// Once a balanced verdict changes nothing but the time of the last attempt.
void Balancer::DozeIfSettled(Cpu cpu) {
  if (loads_.AnyCoreShared() || loads_.TasksOnCoreOf(cpu) > 0 || !loads_.IsSettled(cpu)) return;
  for (const Domain& domain : domains_.Of(cpu)) {
    const Pace& pace = PaceOf(cpu, domain);
    if (pace.failures > 0 || pace.interval_ms < domain.rules->longest_interval_ms) return;
  }
  cpus_[cpu].dozing = true;
  cpus_[cpu].dozed_at_tick = services_.ticks();
  ++dozing_count_;
  services_.TickWhenIdle(cpu, false);
}

void Balancer::Rouse(Cpu cpu, int64_t last_missed_tick) {
  CpuState& state = cpus_[cpu];
  for (const Domain& domain : domains_.Of(cpu)) {
    Pace& pace = PaceOf(cpu, domain);
    const int64_t period = pace.PeriodTicks(Mode::kIdle);
    const int64_t attempts_due = (last_missed_tick - pace.last_tick) / period;
    pace.last_tick += period * std::min(attempts_due, last_missed_tick - state.dozed_at_tick);
  }
  state.dozing = false;
  --dozing_count_;
  services_.TickWhenIdle(cpu);
}

[[gnu::flatten]] void Balancer::RouseCore(Cpu cpu) {
  if (dozing_count_ == 0) return;
  for (const Cpu sibling : domains_.SiblingsOf(cpu)) {
    if (cpus_[sibling].dozing) Rouse(sibling, services_.ticks());
  }
}

void Balancer::RouseAll(Cpu ticking_cpu, Cpu needed_from) {
  const int64_t tick = services_.ticks();
  for (Cpu cpu = 0; cpu < services_.cpu_count(); ++cpu) {
    if (!cpus_[cpu].dozing) continue;
    const bool needs_this_tick = cpu >= needed_from;
    Rouse(cpu, needs_this_tick ? tick - 1 : tick);
    // Ticks go by CPU number, so the core will still deliver this one to the higher CPUs.
    cpus_[cpu].owed_tick = needs_this_tick && cpu < ticking_cpu;
  }
  // Only once all are awake: a pull would rouse a sibling as if it had already had this tick.
  for (Cpu cpu = needed_from; cpu < ticking_cpu; ++cpu) {
    if (std::exchange(cpus_[cpu].owed_tick, false)) BalancePeriodically(cpu);
  }
}

}  // namespace plugsched::linux26
