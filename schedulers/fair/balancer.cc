#include "schedulers/fair/balancer.h"

namespace plugsched::fair {
namespace {

constexpr int64_t kIntervalMsPerCpu = 1;
constexpr int64_t kLongestWaitMsPerCpu = 100;
constexpr int64_t kBarredIntervalLimitMs = 512;
constexpr int64_t kBusyFactor = 16;
constexpr int64_t kLongestRaceNs = sdk::kMicrosecond;
constexpr int64_t kMsPerSecond = sdk::kSecond / sdk::kMillisecond;

int64_t ShortestIntervalMs(const Domain& domain) { return domain.size() * kIntervalMsPerCpu; }

}  // namespace

Balancer::Balancer(const System& system, Mover& mover)
    : system_(system), clock_(*system.raw().clock), mover_(mover), schedules_(system.cpu_count()) {
  for (Cpu cpu = 0; cpu < system.cpu_count(); ++cpu) {
    Schedule& schedule = schedules_[cpu];
    for (const Domain* group = system.domains().Of(cpu).cpu; group->parent != nullptr;
         group = group->parent) {
      schedule.levels.push_back(
          {.local = group, .interval_ms = ShortestIntervalMs(*group->parent)});
    }
    Plan(schedule);
    idle_due_tick_ = std::min(idle_due_tick_, schedule.due.when_free);
  }
}

void Balancer::Race(RunQueue& queue) {
  if (TossCoin()) {
    Balance(queue);
    return;
  }
  // Any later instant comes after this tick's picks. Its distance orders the CPUs that are late.
  const auto delay_ns = static_cast<int64_t>(1 + system_.Random() % kLongestRaceNs);
  system_.SetTimer(queue.cpu(), system_.now_ns() + delay_ns);
}

void Balancer::Balance(RunQueue& queue) {
  const int64_t tick_seen = system_.ticks() - (TossCoin() ? 1 : 0);
  if (HasDuePass(queue, tick_seen)) MakeDuePasses(queue, tick_seen);
  if (MustKickIdleCpus(queue, tick_seen)) BalanceIdleCpus();
}

bool Balancer::PullBeforeIdling(RunQueue& queue) {
  Schedule& schedule = schedules_[queue.cpu()];
  if (system_.domains().root().overload) {
    for (Level& level : schedule.levels) {
      if (!system_.skips_new_idle_passes() || level.odds.Allows(system_.Random())) {
        MakeNewIdlePass(queue, level);
      } else if (system_.raw().listening != 0) {
        ExplainSkippedPass(queue.cpu(), *level.local);
      }
      level.odds.Record(/*pulled=*/!queue.idle());
      if (!queue.idle()) return true;
    }
  }
  idle_due_tick_ = std::min(idle_due_tick_, schedule.due.when_free);
  return false;
}

void Balancer::MakeNewIdlePass(RunQueue& queue, Level& level) {
  Domain& domain = *level.local->parent;
  // A survey would find nothing to pull, and is slow on a large machine.
  if (domain.crowded_cpus == 0) {
    domain.overload = false;
    return;
  }
  const int64_t interval_ms = level.interval_ms;
  MakePass(queue, level, /*newly_idle=*/true);
  if (level.interval_ms != interval_ms) Plan(schedules_[queue.cpu()]);
}

// Gives the reason to the task of each other CPU that the pass would have examined first.
void Balancer::ExplainSkippedPass(Cpu puller, const Domain& local) const {
  if (local.parent->crowded_cpus == 0) return;
  local.ForEachSibling([&](const Domain& group) {
    for (const Cpu cpu : group.cpus) {
      const RunQueue& source = system_.queue(cpu);
      const Task* oldest = source.by_age().front();
      if (oldest != nullptr && oldest == source.current()) oldest = sdk::Queue<Task>::Next(*oldest);
      if (source.tasks() > 1 && oldest != nullptr && !oldest->delayed && oldest->MayRunOn(puller) &&
          !IsHeldByQuota(*oldest, puller)) {
        system_.Explain(*oldest, "not pulled by CPU ", puller,
                        ", which skipped its new-idle balancing at random");
      }
    }
  });
}

void Balancer::BalanceIdleCpus() {
  int64_t earliest_tick = INT64_MAX;
  for (const Cpu cpu : system_.idle_cpus()) {
    RunQueue& queue = system_.queue(cpu);
    const Due& due = schedules_[cpu].due;
    if (queue.idle() && system_.ticks() >= due.when_free) MakeDuePasses(queue, system_.ticks());
    earliest_tick = std::min(earliest_tick, due.when_free);
  }
  idle_due_tick_ = std::max(earliest_tick, system_.ticks() + 1);
}

void Balancer::MakeDuePasses(RunQueue& queue, int64_t tick) {
  Schedule& schedule = schedules_[queue.cpu()];
  for (Level& level : schedule.levels) {
    if (tick < level.due.For(queue)) continue;
    level.last_pass_tick = tick;
    if (BalancingCpuOf(*level.local) != queue.cpu()) {
      Record(level, Pass::Outcome::kBalanced, /*may_back_off=*/true);
      break;
    }
    MakePass(queue, level, /*newly_idle=*/false);
  }
  Plan(schedule);
}

// Only one CPU pulls for a group, or each would pull the whole amount.
Cpu Balancer::BalancingCpuOf(const Domain& group) const {
  Cpu first_idle = kNoCpu;
  for (const Cpu cpu : group.cpus) {
    const RunQueue& queue = system_.queue(cpu);
    if (!queue.idle()) continue;
    if (!system_.dialect().relieves_shared_cores || queue.IsCoreIdle()) return cpu;
    if (first_idle == kNoCpu) first_idle = cpu;
  }
  return first_idle != kNoCpu ? first_idle : group.cpus.front();
}

void Balancer::MakePass(RunQueue& queue, Level& level, bool newly_idle) {
  Pass pass(system_, mover_, {queue, *level.local, level.failures, newly_idle});
  const Pass::Outcome outcome = pass.Run();
  const bool excused = pass.was_for_misfit() && system_.dialect().has_refined_misfits;
  Record(level, outcome, /*may_back_off=*/!newly_idle && !excused);
}

void Balancer::Record(Level& level, Pass::Outcome outcome, bool may_back_off) {
  Domain& domain = *level.local->parent;
  if (outcome == Pass::Outcome::kBalanced) domain.pinned = false;
  if (outcome != Pass::Outcome::kFailed) {
    level.failures = 0;
  } else if (may_back_off) {
    ++level.failures;
  }

  const int64_t shortest_ms = ShortestIntervalMs(domain);
  const int64_t limit_ms =
      outcome == Pass::Outcome::kBarred ? kBarredIntervalLimitMs : 2 * shortest_ms;
  if (outcome == Pass::Outcome::kMoved || outcome == Pass::Outcome::kFailed) {
    level.interval_ms = shortest_ms;
  } else if (may_back_off && level.interval_ms < limit_ms) {
    level.interval_ms *= 2;
  }
}

void Balancer::Plan(Schedule& schedule) const {
  const int64_t hz = system_.hz();
  const int64_t longest_ticks =
      std::max<int64_t>(1, kLongestWaitMsPerCpu * system_.cpu_count() * hz / kMsPerSecond);
  const auto ticks_in = [hz](int64_t ms) { return (ms * hz + kMsPerSecond - 1) / kMsPerSecond; };

  schedule.due = {};
  for (Level& level : schedule.levels) {
    const auto after = [&](int64_t ticks) {
      return level.last_pass_tick + std::clamp<int64_t>(ticks, 1, longest_ticks);
    };
    // One tick less keeps the passes of different levels from falling together.
    level.due = {.when_free = after(ticks_in(level.interval_ms)),
                 .when_busy = after(ticks_in(kBusyFactor * level.interval_ms) - 1)};
    schedule.due = {.when_free = std::min(schedule.due.when_free, level.due.when_free),
                    .when_busy = std::min(schedule.due.when_busy, level.due.when_busy)};
  }
}

}  // namespace plugsched::fair
