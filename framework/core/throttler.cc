// The Throttler's dealings with time: billing, drawing, throttling and refilling.
#include "framework/core/throttler.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "framework/core/core.h"

namespace plugsched {
namespace {

using std::chrono::milliseconds;

// What a CPU draws from the pool at a time: Linux's sched_cfs_bandwidth_slice_us.
constexpr Duration kSlice = milliseconds(5);
// Any balance above 0 lets a task run until it is next billed.
constexpr Duration kLeastBalance(1);
// What a CPU keeps when it has no more tasks of the cgroup.
constexpr Duration kKeptBalance = milliseconds(1);
// Returned time is collected for this long, and then given to throttled CPUs.
constexpr Duration kSlackDelay = milliseconds(5);
// That is not worth doing if the next refill is nearer than this.
constexpr Duration kNearRefill = milliseconds(2);

std::string WithBlankBeforeUnit(Duration length) {
  std::string text = FormatDuration(length);
  return text.insert(text.find_first_not_of("0123456789."), " ");
}

}  // namespace

Throttler::Throttler(Core& core)
    : core_(core), billed_cpus_(core.cpus_.size()), billed_until_(core.cpus_.size()) {}

// ---- Cgroups ----

void Throttler::StartQuota(Cgroup& cgroup) {
  const CgroupSpec& settings = cgroup.settings();
  const Bandwidth max = settings.max.value_or(Bandwidth());
  cgroup.quota = std::make_unique<Quota>(
      Quota{.pool = QuotaPool(max.quota, settings.burst),
            .period = max.period,
            .reason = absl::StrCat(settings.path, " used its ", WithBlankBeforeUnit(max.quota),
                                   " of this period"),
            .cpus = std::vector<CpuQuota>(core_.cpus_.size())});
  StartPeriodTimer(cgroup);
}

void Throttler::EndQuota(Cgroup& cgroup) {
  std::erase_if(exhausted_, [&](const auto& entry) { return entry.first == &cgroup; });
  for (const Cpu cpu : std::exchange(cgroup.quota->throttled_cpus, {})) {
    cgroup.quota->cpus[cpu].balance = kLeastBalance;
    Unthrottle(cgroup, cpu);
  }
  cgroup.quota.reset();
}

void Throttler::SetOccupied(Cgroup& cgroup, Cpu cpu, bool occupied) {
  if (!occupied) {
    ReturnSlack(cgroup, cpu);
    return;
  }
  StartThrottledTime(cgroup, cpu);
  DrawIfEmpty(cgroup, cpu);
}

void Throttler::Finish(Cgroup& cgroup) const {
  for (const CpuQuota& on_cpu : cgroup.quota->cpus)
    cgroup.result.throttled += core_.now() - std::min(core_.now(), on_cpu.throttled_since);
}

// ---- Billing ----

bool Throttler::Tick() {
  for (const Cpu cpu : billed_cpus_) Bill(cpu);
  return !billed_cpus_.empty();
}

void Throttler::Bill(Cpu cpu) {
  if (!billed_cpus_.Contains(cpu) || core_.now() <= billed_until_[cpu]) return;
  const Duration used = core_.now() - std::exchange(billed_until_[cpu], core_.now());
  for (Cgroup* cgroup = core_.cpus_[cpu].current->cgroup->limited; cgroup != nullptr;
       cgroup = cgroup->next_limited()) {
    cgroup->quota->cpus[cpu].balance -= used;
    DrawIfEmpty(*cgroup, cpu);
  }
}

// Returns whether the balance is now above 0.
bool Throttler::Draw(Cgroup& cgroup, Cpu cpu, Duration target) {
  Quota& quota = *cgroup.quota;
  Duration& balance = quota.cpus[cpu].balance;
  if (balance > Duration(0)) return true;
  if (quota.period_timer == 0) StartPeriodTimer(cgroup);
  if (quota.pool.Draw(balance, target)) quota.was_used = true;
  return balance > Duration(0);
}

void Throttler::DrawIfEmpty(Cgroup& cgroup, Cpu cpu) {
  if (!cgroup.throttled.Contains(cpu) && !Draw(cgroup, cpu, kSlice))
    exhausted_.emplace_back(&cgroup, cpu);
}

void Throttler::ReturnSlack(Cgroup& cgroup, Cpu cpu) {
  Quota& quota = *cgroup.quota;
  CpuQuota& on_cpu = quota.cpus[cpu];
  if (on_cpu.parkable_tasks > 0 || cgroup.occupied.Contains(cpu) || on_cpu.balance <= kKeptBalance)
    return;
  quota.pool.TakeBack(on_cpu.balance, kKeptBalance);
  const Time due = core_.now() + kSlackDelay;
  if (quota.slack_timer == 0 && quota.pool.left() > kSlice && !quota.throttled_cpus.empty() &&
      due + kNearRefill <= quota.next_refill) {
    quota.slack_timer = core_.timers_.Add(due, TimerOwner::kQuota, cgroup.view.id);
  }
}

// ---- Throttling ----

void Throttler::ThrottleExhausted() {
  while (!exhausted_.empty()) {
    const auto [cgroup, cpu] = exhausted_.front();
    exhausted_.pop_front();
    if (!cgroup->throttled.Contains(cpu) && !Draw(*cgroup, cpu, kLeastBalance))
      Throttle(*cgroup, cpu);
  }
}

void Throttler::Throttle(Cgroup& cgroup, Cpu cpu) {
  Task* running = billed_cpus_.Contains(cpu) ? core_.cpus_[cpu].current : nullptr;
  if (running != nullptr && !IsInCgroup(running->cgroup->view.path, cgroup.view.path))
    running = nullptr;
  if (running != nullptr) {
    core_.TakeOffCpu(*running, RunState::kRunnable);
    if (!Parks(*running)) core_.EnqueueDisplaced(*running, cpu);
  }
  cgroup.throttled.Add(cpu);
  cgroup.quota->throttled_cpus.push_back(cpu);
  if (running != nullptr && Parks(*running)) Park(*running, /*was_running=*/true);
  if (cgroup.occupied.Contains(cpu)) StartThrottledTime(cgroup, cpu);
  TellPlugin(cgroup, cpu, true);
}

void Throttler::Unthrottle(Cgroup& cgroup, Cpu cpu) {
  const Time since = std::exchange(cgroup.quota->cpus[cpu].throttled_since, kNever);
  if (since != kNever) cgroup.result.throttled += core_.now() - since;
  cgroup.throttled.Remove(cpu);
  TellPlugin(cgroup, cpu, false);
}

// As in Linux 6.12, a throttle counts in cpu.stat only from when it first holds a task back.
void Throttler::StartThrottledTime(Cgroup& cgroup, Cpu cpu) const {
  Time& since = cgroup.quota->cpus[cpu].throttled_since;
  if (cgroup.throttled.Contains(cpu)) since = std::min(since, core_.now());
}

void Throttler::TellPlugin(Cgroup& cgroup, Cpu cpu, bool throttled) {
  Instance& plugin = *core_.plugin_;
  plugin.Call("cgroup_throttled", plugin.hooks().cgroup_throttled, &cgroup.view, cpu,
              throttled ? 1U : 0U);
  ReviewTasksBeneath(cgroup, cpu);
}

// ---- Refilling ----

// Periods begin at multiples of their length, as in Linux 6.1, so that every plugin meets the same.
void Throttler::StartPeriodTimer(Cgroup& cgroup) {
  Quota& quota = *cgroup.quota;
  quota.next_refill = (core_.now() / quota.period + 1) * quota.period;
  quota.period_timer = core_.timers_.Add(quota.next_refill, TimerOwner::kQuota, cgroup.view.id);
}

void Throttler::OnTimer(const Timer& timer) {
  Cgroup* cgroup = core_.cgroups_->Find(static_cast<ps_cgroup_id>(timer.key));
  if (cgroup == nullptr || !cgroup->quota) return;
  Quota& quota = *cgroup->quota;
  if (timer.serial == quota.period_timer) {
    Refill(*cgroup);
  } else if (timer.serial == quota.slack_timer) {
    quota.slack_timer = 0;
    if (quota.pool.left() > kSlice && core_.now() + kNearRefill <= quota.next_refill)
      Distribute(*cgroup);
  }
}

void Throttler::Refill(Cgroup& cgroup) {
  Quota& quota = *cgroup.quota;
  CgroupResult& figures = cgroup.result;
  const bool throttled = !quota.throttled_cpus.empty();
  const Duration burst = quota.pool.Refill();
  ++figures.nr_periods;
  if (throttled) ++figures.nr_throttled;
  if (burst > Duration(0)) ++figures.nr_bursts;
  figures.burst += burst;

  // The timer stops after a period in which the cgroup did nothing. The next draw starts it again.
  quota.period_timer = 0;
  if (throttled || quota.was_used) StartPeriodTimer(cgroup);
  quota.was_used = throttled;
  Distribute(cgroup);
}

void Throttler::Distribute(Cgroup& cgroup) {
  std::deque<Cpu>& waiting = cgroup.quota->throttled_cpus;
  while (!waiting.empty() && Draw(cgroup, waiting.front(), kLeastBalance)) {
    const Cpu cpu = waiting.front();
    waiting.pop_front();
    Unthrottle(cgroup, cpu);
  }
}

}  // namespace plugsched
