#include "schedulers/spa/scheduler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedulers/spa/caps.h"
#include "schedulers/spa/settings.h"

namespace plugsched::spa {
namespace {

using linux26::Birth;
using linux26::Set;

// The timer that ends a suspension is keyed by the address of its task.
uint64_t TimerOf(Task& task) { return std::bit_cast<uintptr_t>(&task); }
Task& TaskOfTimer(uint64_t key) { return *std::bit_cast<Task*>(static_cast<uintptr_t>(key)); }

}  // namespace

Scheduler::Scheduler(const ps_services& services, int bonus_levels)
    : Base(services),
      bonus_levels_(bonus_levels),
      cpus_(cpu_count()),
      time_slice_(*this, kTimeSlice),
      promotion_interval_(*this, kPromotionInterval),
      promotion_floor_(*this, kPromotionFloor),
      promotion_scaled_(*this, kPromotionScaled),
      round_robin_slice_(*this, kRoundRobinSlice),
      background_multiplier_(*this, kBackgroundMultiplier),
      strict_hard_cap_(*this, kStrictHardCap),
      soft_cap_(*this, kSoftCap),
      hard_cap_(*this, kHardCap) {}

// ---- The frequent events ----
// They are compiled here, beside the On... hooks, so that the hooks can be inlined.

[[gnu::flatten]] void Scheduler::Enqueue(Task& task, const ps_enqueue_event& event) {
  Base::Enqueue(task, event);
}

[[gnu::flatten]] void Scheduler::Tick(Cpu cpu, Task* current) { Base::Tick(cpu, current); }

[[gnu::flatten]] Task* Scheduler::Pick(Cpu cpu, Task* current, uint32_t reason) {
  return Base::Pick(cpu, current, reason);
}

// ---- Fork ----

void Scheduler::OnFork(Task& child, Task* parent) {
  child.counted_until_ns = now_ns();
  child.shares = SharesOf(child.nice());
  child.soft_cap = FromPerMille(soft_cap_.Of(child));
  child.interactive_bonus_parts = InitialBonusParts();
  child.slice_left_ticks = FullSliceTicks(child);
  if (parent != nullptr) {
    child.statistics.usage = parent->statistics.usage;
    child.statistics.sleepiness = parent->statistics.sleepiness;
  }
  if (parent != nullptr && parent->nice() == child.nice() && parent->soft_cap == child.soft_cap) {
    child.base_priority = parent->base_priority;
    child.priority = PriorityFromBase(child);
  } else {
    child.priority = Place(child);
  }
}

void Scheduler::OnLaunch(Task& child, Birth birth, Task* parent) {
  child.statistics.sleep_ns += TakeUncountedNs(child);  // if it arrived asleep
  const bool own_cap = birth == Birth::kProcessBesideParent && parent->soft_cap != child.soft_cap;
  Base::OnLaunch(child, own_cap ? Birth::kApart : birth, parent);
}

// ---- Becoming runnable ----

Set Scheduler::OnWake(Task& task, const ps_enqueue_event& /*event*/) {
  const int64_t sleep_ns = TakeUncountedNs(task);
  task.statistics.sleep_ns += sleep_ns;
  if (!task.uninterruptible() && task.sleep_kind() != PS_SLEEP_PIPE) {
    task.statistics.interactive_sleep_ns += sleep_ns;
  }
  task.statistics.CloseCycle();
  task.interactive_bonus_parts = BonusPartsAfterSleep(task);
  StartAfresh(task, /*may_hold_kernel_locks=*/task.uninterruptible());
  return Set::kActive;
}

Set Scheduler::OnForcedMove(Task& task) {
  task.statistics.delay_ns += TakeUncountedNs(task);
  StartAfresh(task);
  return Set::kActive;
}

void Scheduler::OnJoin(Task& task) {
  task.counted_until_ns = now_ns();
  task.priority = Place(task);
}

// ---- Tick ----

void Scheduler::OnTick(Cpu cpu, Task* current) {
  if (ages_eagerly_) AgedState(cpu);
  if (current != nullptr && --current->slice_left_ticks == 0) EndSlice(*current);
  Balance(cpu);
  if (current != nullptr || IsTaken(cpu)) PromoteIfDue(cpu, current);
}

[[gnu::noinline]] void Scheduler::EndSlice(Task& task) {
  task.statistics.cpu_ns += TakeUncountedNs(task);
  task.statistics.CloseCycle();
  task.interactive_bonus_parts = BonusPartsAfterSlice(task);
  StartAfresh(task);
  Requeue(task, Set::kActive);
  Reschedule(task.home);
}

// The running task rises with the rest, so they gain on it only when it is next placed.
void Scheduler::PromoteIfDue(Cpu cpu, Task* current) {
  CpuState& state = cpus_[cpu];
  if (state.demand.tasks < 2 || ticks() < state.promotion_due_tick) return;
  state.promotion_due_tick = ticks() + TicksFor(promotion_interval_);
  if (++state.promotion_turn < state.demand.tasks && promotion_scaled_.enabled()) return;
  state.promotion_turn = 1;
  QueueOf(cpu).Promote(static_cast<int>(promotion_floor_.value()) - kFirstKernelLevel);
  if (current != nullptr) current->priority = QueueOf(cpu).LevelOf(*current);
}

// ---- Reschedule ----

void Scheduler::OnYield(Task& task) {
  const linux26::RunQueue::Lists& lists = QueueOf(task.home).lists(Set::kActive);
  const bool has_equals = lists[task.priority].size() > 1;
  const int next_level = lists.FirstLevel(task.priority + 1);
  if (!has_equals && next_level != sdk::kNoLevel) task.priority = next_level;
  Requeue(task, Set::kActive);
  Explain(task, "yielded to the back at PR ", task.priority);
}

void Scheduler::OnStop(Task& task) {
  if (task.runnable()) SuspendIfOverHardCap(task);
  task.statistics.cpu_ns += TakeUncountedNs(task);
}

void Scheduler::OnDispatch(Task& task, bool /*switched*/) {
  if (ages_eagerly_) AgedState(task.home);
  task.statistics.delay_ns += TakeUncountedNs(task);
  const int placed_at = std::exchange(task.priority, QueueOf(task.home).LevelOf(task));
  if (task.priority != placed_at) {
    Explain(task, "promoted from PR ", placed_at, " to ", task.priority, " while it waited");
  }
}

[[gnu::flatten]] void Scheduler::Dequeue(Task& task, const ps_dequeue_event& event) {
  if (event.was_running == 0) task.statistics.delay_ns += TakeUncountedNs(task);
  if (std::exchange(task.suspended, false)) CancelTimer(TimerOf(task));
  Base::Dequeue(task, event);
}

// ---- The hard cap ----

void Scheduler::SuspendIfOverHardCap(Task& task) {
  const Proportion cap = FromPerMille(hard_cap_.Of(task));
  if (task.statistics.usage <= cap) return;
  const auto formula = strict_hard_cap_.enabled() ? StrictSuspensionTicks : SuspensionTicks;
  const int64_t suspension_ticks = formula(task.statistics, cap, NanosecondsIn(1));
  if (suspension_ticks <= 0) return;
  Remove(task);
  task.suspended = true;
  SetTimer(TimerOf(task), NanosecondsIn(ticks() + suspension_ticks));
  Explain(task, "suspended for ", NanosecondsIn(suspension_ticks) / sdk::kMillisecond,
          " ms: over its hard cap of ", hard_cap_.Of(task), " per mille");
}

void Scheduler::Timer(uint64_t key) {
  Task& task = TaskOfTimer(key);
  task.suspended = false;
  task.priority = Place(task);
  Add(task, Set::kActive);
}

// ---- Nice and the soft cap. A sleeper feels a change when it wakes. ----

int Scheduler::OnRenice(Task& task) {
  const int old_shares = std::exchange(task.shares, SharesOf(task.nice()));
  if (!task.queued()) return task.priority;
  Recount(task.home, task.shares - old_shares);
  return Place(task);
}

void Scheduler::TaskChanged(Task& task, const ps_change_event& event) {
  Base::TaskChanged(task, event);
  if (!soft_cap_.Is(event)) return;
  task.soft_cap = FromPerMille(soft_cap_.Of(task));
  if (task.queued()) Rerank(task, Place(task));
}

// ---- From statistics to a priority ----

// Gives the task a new throughput bonus, priority and slice.
void Scheduler::StartAfresh(Task& task, bool may_hold_kernel_locks) {
  task.throughput_bonus = ThroughputBonus(task, AgedState(task.home).demand.load);
  task.priority = Place(task, may_hold_kernel_locks);
  task.slice_left_ticks = may_hold_kernel_locks ? SliceTicks() : FullSliceTicks(task);
}

int Scheduler::Place(Task& task, bool may_hold_kernel_locks) {
  AgedState(task.home);
  task.base_priority = BasePriority(task);
  const int priority = PriorityFromBase(task, may_hold_kernel_locks);
  if (priority == kBackgroundPriority) {
    Explain(task, "in the background at PR ", priority, ": it is never promoted");
  } else if (task.over_soft_cap()) {
    Explain(task, "placed at PR ", priority, ": over its soft cap of ", soft_cap_.Of(task),
            " per mille");
  } else {
    Explain(task, "placed at PR ", priority, ", with a bonus of ", task.base_priority - priority,
            ", for using ", 100 * task.statistics.usage / kOne, "% of the CPU");
  }
  return priority;
}

int Scheduler::BasePriority(const Task& task) {
  if (!task.over_soft_cap()) return linux26::StaticPriority(task.nice()) + bonus_levels_;
  if (task.background()) return kWorstOrdinaryPriority;
  return PriorityOverSoftCap(task.nice(), task.soft_cap, task.statistics.usage);
}

int Scheduler::PriorityFromBase(const Task& task, bool may_hold_kernel_locks) const {
  if (task.background() && !may_hold_kernel_locks) return kBackgroundPriority;
  // So a task that has never slept or waited has no bonus, even with no cap set.
  if (task.statistics.usage >= task.soft_cap) return task.base_priority;

  int64_t bonus = task.throughput_bonus;
  if (task.kernel_thread()) {
    bonus = bonus_levels_;
  } else if (task.policy() != PS_POLICY_BATCH) {
    bonus += (task.interactive_bonus_parts + kPartsPerLevel / 2) / kPartsPerLevel;
  }
  return task.base_priority - static_cast<int>(std::min<int64_t>(bonus, bonus_levels_));
}

int64_t Scheduler::FullSliceTicks(const Task& task) const {
  return SliceTicks() * (task.background() ? background_multiplier_.value() : 1);
}

// ---- Keeping count ----

// The original ages the averages at every tick. Here they catch up whenever they are needed.
Scheduler::CpuState& Scheduler::AgedState(Cpu cpu) {
  CpuState& state = cpus_[cpu];
  if (state.aged_until_tick < ticks()) {
    Age(cpu, state.demand, ticks() - std::exchange(state.aged_until_tick, ticks()));
  }
  return state;
}

// The wait for a promotion normally starts afresh when a CPU gets its second task. If it did so
// after each throttle, a quota that is shorter than the interval would prevent every promotion.
void Scheduler::PausePromotion(Cpu cpu) {
  CpuState& state = cpus_[cpu];
  if (state.demand.tasks == 2) state.paused_promotion_ticks = state.promotion_due_tick - ticks();
}

void Scheduler::Recount(Cpu cpu, int added_shares) {
  CpuState& state = AgedState(cpu);
  if (state.demand.tasks < 2 && TasksOn(cpu) >= 2) {
    const std::optional<int64_t> paused = std::exchange(state.paused_promotion_ticks, std::nullopt);
    state.promotion_due_tick = ticks() + paused.value_or(TicksFor(promotion_interval_));
    if (!paused) state.promotion_turn = 1;
  }
  state.demand.tasks = TasksOn(cpu);
  state.demand.shares += added_shares;
}

int64_t Scheduler::TakeUncountedNs(Task& task) const {
  return now_ns() - std::exchange(task.counted_until_ns, now_ns());
}

// The original converts as if the clock ran half a tick a second faster.
int64_t Scheduler::TicksFor(const sdk::Tunable& milliseconds) const {
  constexpr int64_t kMsPerSecond = sdk::kSecond / sdk::kMillisecond;
  return std::max<int64_t>(1, milliseconds.value() * (2 * hz() + 1) / (2 * kMsPerSecond));
}

// ---- Queries ----

linux26::Slice Scheduler::SliceOf(const linux26::Task& task) const {
  const auto& own = static_cast<const Task&>(task);
  return {own.slice_left_ticks, FullSliceTicks(own)};
}

int Scheduler::UsageEstimate(const Task& task) const {
  constexpr int64_t kMillion = 1'000'000;
  return static_cast<int>(task.statistics.usage * kMillion / kOne);
}

int64_t Scheduler::RoundRobinQuantum(const Task& /*task*/) const {
  return NanosecondsIn(TicksFor(round_robin_slice_));
}

}  // namespace plugsched::spa
