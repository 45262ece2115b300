// staircase: Con Kolivas' scheduler, version 13.
//
// There is no expired set. A task starts at the priority that its nice gives it, and drops one
// level for every few milliseconds that it runs. After the bottom level it starts again at the top.
// Sleep earns a bonus that raises the task's whole staircase, and each full descent costs one point
// of bonus.
//
// The rules and integer arithmetic are those of the author's patch for Linux 2.6.14.
//
// staircase does badly in three cases. It treats a task that waits for a disk or a pipe as a hog. A
// task's priority does not improve while it waits for the CPU, so a few tasks that run and sleep
// often can starve a hog completely. On an SMT machine it can leave CPUs idle while tasks wait.
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "schedulers/linux26/scheduler.h"
#include "schedulers/staircase/stairs.h"

namespace plugsched::staircase {
namespace {

using linux26::Birth;
using linux26::Set;
using sdk::Cpu;

// In compute mode a task keeps its CPU for this long before a better one may preempt it.
constexpr int64_t kComputeHoldMs = 10;

// One CPU, since it last changed tasks.
struct Tenure {
  int64_t held_ticks = 0;
  bool preemption_pending = false;
};

class Staircase final : public linux26::Scheduler<Task> {
 public:
  static constexpr sdk::About kAbout{
      .name = "staircase",
      .summary = "Con Kolivas': tasks step down in priority as they run; sleep lifts them",
      .fidelity = "Matches version 13's code on one and several CPUs; tunables are unchecked",
      .wakes_before_exit = true};
  using Scheduler::Scheduler;

  int64_t RoundRobinQuantum(const Task& /*task*/) const override {
    return NanosecondsIn(TicksIn(compute_.enabled() ? kComputeStepMs : kStepMs));
  }

 private:
  // ---- Fork ----

  void OnFork(Task& child, Task* parent) override {
    StartAtTop(child, StairsOf(child));
    child.priority = linux26::StaticPriority(child.nice());
    child.stamp_ns = now_ns();
    if (parent == nullptr) return;
    child.stamp_ns = parent->stamp_ns;
    child.last_stint_ns = parent->last_stint_ns;
    child.debt_ns = parent->debt_ns;
    child.part_tick_ns = parent->part_tick_ns;
    child.forked = std::exchange(parent->forked, true);
  }

  // The child is woken with its parent's stamp, so the parent's present stint passes for sleep.
  void OnLaunch(Task& child, Birth birth, Task* /*parent*/) override {
    Add(child, Activate(child, /*sleep_counts=*/true));
    if (birth == Birth::kProcessBesideParent) Reschedule(child.home);
    if (birth == Birth::kApart) TestPreemption(child);
  }

  // ---- Becoming runnable ----

  Set OnWake(Task& task, const ps_enqueue_event& /*event*/) override {
    return Activate(task, !task.uninterruptible() && task.sleep_kind() != PS_SLEEP_PIPE);
  }

  Set OnForcedMove(Task& task) override { return Activate(task, /*sleep_counts=*/true); }

  void OnJoin(Task& task) override {
    task.priority = linux26::StaticPriority(task.nice());
    Stamp(task);
  }

  Set Activate(Task& task, bool sleep_counts) {
    const char* why_not = !sleep_counts        ? ": a wait for a disk or a pipe pays off none"
                          : task.forked        ? ": the first sleep after a fork pays off none"
                          : compute_.enabled() ? ": in compute mode sleep pays off none"
                                               : nullptr;
    SettleDebt(task, StairsOf(task), tick_ns_, Since(task.stamp_ns), why_not == nullptr);
    task.forked = false;
    task.priority = RankOf(task);
    Stamp(task);
    Explain(task, "starts at PR ", task.priority, " with a bonus of ", task.bonus, " and ",
            task.debt_ns / sdk::kMillisecond, " ms of debt", why_not != nullptr ? why_not : "");
    return Set::kActive;
  }

  void OnOutranking(Task& task) override {
    Tenure& tenure = tenures_[task.home];
    if (!compute_.enabled() || task.kernel_thread() || HasHeldLongEnough(tenure)) {
      Reschedule(task.home);
      return;
    }
    tenure.preemption_pending = true;
    Explain(task, "waits: compute mode gives the running task ", kComputeHoldMs, " ms first");
  }

  bool HasHeldLongEnough(const Tenure& tenure) const {
    return tenure.held_ticks >= TicksIn(kComputeHoldMs);
  }

  // ---- Tick ----

  void OnTick(Cpu cpu, Task* current) override {
    const bool mid_step = current != nullptr && IsTickCounted(*current) && !UseTick(*current);
    // Only an idle CPU balances at every tick. With a single task even the averages stand still.
    if (!mid_step && TasksOn(cpu) != 1) Balance(cpu);
  }

  // The stamp does not advance, so only the first tick after a dispatch can be free.
  bool IsTickCounted(Task& task) const {
    const int64_t uncounted_ns = task.part_tick_ns + Since(task.stamp_ns);
    task.part_tick_ns = uncounted_ns % tick_ns_;
    return uncounted_ns >= tick_ns_;
  }

  // Returns whether it asked for a reschedule.
  bool UseTick(Task& task) {
    if (--task.descent_left_ticks == 0) {
      task.LoseBonusPoint();
      task.descent_left_ticks = StairsOf(task).descent_ticks;
      task.debt_ns = 0;
      EndStep(task, "finished a descent and starts again at PR ");
    } else if (--task.step_left_ticks == 0) {
      EndStep(task, "used up a step and goes to the back at PR ");
    } else {
      Tenure& tenure = tenures_[task.home];
      ++tenure.held_ticks;
      if (!tenure.preemption_pending || !HasHeldLongEnough(tenure)) return false;
    }
    Reschedule(task.home);
    return true;
  }

  void EndStep(Task& task, const char* reason) {
    task.priority = RankOf(task);
    task.step_left_ticks = StairsOf(task).step_ticks;
    task.part_tick_ns = 0;
    Requeue(task, Set::kActive);
    Explain(task, reason, task.priority);
  }

  // ---- Reschedule ----

  void OnYield(Task& task) override {
    StartAtTop(task, StairsOf(task));
    task.yielded = true;
    ChangeLevel(task, kBottomPriority);
    Requeue(task, Set::kActive);
    Explain(task, "yielded: parked at PR ", kBottomPriority, " until its turn comes");
  }

  // The stint is overwritten, so a wake-up sees at most about one step of a long burst.
  void OnStop(Task& task) override {
    task.last_stint_ns = Since(task.stamp_ns);
    task.part_tick_ns += Since(NanosecondsIn(ticks())) % tick_ns_;
    Stamp(task);
  }

  void OnDispatch(Task& task, bool switched) override {
    if (std::exchange(task.yielded, false) && ChangeLevel(task, RankOf(task))) {
      Requeue(task, Set::kActive);
    }
    if (!switched) return;
    Stamp(task);
    tenures_[task.home] = {};
  }

  // Returns whether the level is a new one.
  static bool ChangeLevel(Task& task, int priority) {
    if (std::exchange(task.priority, priority) == priority) return false;
    task.part_tick_ns = 0;
    return true;
  }

  void OnRemoved(Task& task) override { task.part_tick_ns = 0; }

  // ---- Nice and time ----

  int OnRenice(Task& task) override {
    task.bonus = std::min(task.bonus, MostBonus(task.nice()));
    task.part_tick_ns = 0;
    return linux26::StaticPriority(task.nice());
  }

  Stairs StairsOf(const Task& task) const {
    return StairsFor(task.nice(), compute_.enabled(), hz());
  }

  int RankOf(const Task& task) const {
    const bool bonus_applies = interactive_.enabled() && !compute_.enabled();
    return PriorityOf(task, StairsOf(task), bonus_applies ? task.bonus : 0);
  }

  linux26::Slice SliceOf(const linux26::Task& any) const override {
    const auto& task = static_cast<const Task&>(any);
    return {task.descent_left_ticks, StairsOf(task).descent_ticks};
  }

  // The original never lets two readings of its clock be equal.
  int64_t Since(int64_t time_ns) const { return std::max<int64_t>(1, now_ns() - time_ns); }

  // Cache warmth is read from the stamp, so a task that has only just woken counts as warm.
  void Stamp(Task& task) const { task.stamp_ns = task.last_ran_ns = now_ns(); }

  const int64_t tick_ns_ = NanosecondsIn(1);
  std::vector<Tenure> tenures_ = std::vector<Tenure>(cpu_count());

  sdk::Tunable interactive_{*this,
                            {.name = "interactive",
                             .help = "let the bonus that sleep earns raise a task's priority",
                             .type = PS_TUNABLE_FLAG,
                             .initial = 1,
                             .original = "interactive"}};
  sdk::Tunable compute_{*this,
                        {.name = "compute",
                         .help = "for number crunching: long steps, no bonus, delayed preemption",
                         .type = PS_TUNABLE_FLAG,
                         .original = "compute"}};
};

}  // namespace
}  // namespace plugsched::staircase

const ps_plugin* plugsched_entry() {
  return plugsched::sdk::TableOf<plugsched::staircase::Staircase>();
}
