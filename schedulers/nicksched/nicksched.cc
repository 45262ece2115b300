// nicksched: Nick Piggin's scheduler.
//
// A task's priority is a linear function of the share of its recent history that it spent asleep.
// All kinds of sleep count equally. Every task that finishes its slice expires, so priority decides
// which task runs first, and slice length decides how much CPU time each task gets.
//
// These are the rules and integer arithmetic of version 32, from 2007. PlugSched shipped an older
// version, with the same design but other constants, whose source is lost.
//
// nicksched does badly for a busy interactive task. Once that task has used up its own slice, it
// waits while other tasks run whole slices of 300 ms.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "schedulers/linux26/scheduler.h"
#include "schedulers/nicksched/history.h"

namespace plugsched::nicksched {
namespace {

using linux26::Birth;
using linux26::Set;
using sdk::Cpu;

constexpr int64_t kRoundRobinMs = 50;

// A child's first slice is borrowed from its parent: a quarter of one, up to this length.
constexpr int64_t kLongestLoanMs = 10;
constexpr int64_t kLoanDivisor = 4;

// One CPU's pass through its active set.
struct Round {
  void Next() { *this = {.number = number + 1}; }

  int64_t number = 0;
  int best_expired_nice = linux26::kWeakestNice;  // the weakest shortens nobody's slice
};

class Nicksched final : public linux26::Scheduler<Task> {
 public:
  static constexpr sdk::About kAbout{
      .name = "nicksched",
      .summary = "Nick Piggin's: priority follows the share of sleep, and every task expires",
      .fidelity = "Matches version 32's code (2007) on one CPU; PlugSched shipped an older one",
      .wakes_before_exit = true};
  using Scheduler::Scheduler;

  int64_t RoundRobinQuantum(const Task& /*task*/) const override {
    return NanosecondsIn(TicksIn(kRoundRobinMs));
  }

 private:
  // ---- Fork ----

  void OnFork(Task& child, Task* parent) override {
    child.history = parent != nullptr ? parent->history.Fork() : History().Fork();
    child.priority = PriorityOf(child.nice(), child.history);
    child.stamp_units = ClockUnits();

    const int64_t slice_ticks = SliceTicks(parent != nullptr ? *parent : child);
    const int64_t loan_ticks = std::min(slice_ticks / kLoanDivisor, TicksIn(kLongestLoanMs));
    child.slice_spent = loan_ticks == 0 || (parent != nullptr && parent->slice_spent);
    if (child.slice_spent) return;
    child.used_ticks = std::max<int64_t>(0, SliceTicks(child) - loan_ticks);
    if (parent == nullptr) return;
    parent->used_ticks += loan_ticks;
    if (parent->used_ticks >= slice_ticks) EndSlice(*parent);
  }

  void OnLaunch(Task& child, Birth birth, Task* parent) override {
    if (birth == Birth::kProcessBesideParent && !child.slice_spent) {
      AddAheadOfParent(child, *parent);
      return;
    }
    Add(child, ExpireIfSpent(child));
    TestPreemption(child);
  }

  // ---- Becoming runnable ----

  Set OnWake(Task& task, const ps_enqueue_event& /*event*/) override { return Activate(task); }

  Set OnForcedMove(Task& task) override { return Activate(task); }

  void OnJoin(Task& task) override {
    task.stamp_units = ClockUnits();
    task.priority = PriorityOf(task.nice(), task.history);
    if (!task.parked()) RenewSlice(task);
  }

  Set Activate(Task& task) {
    const int64_t clock_units = ClockUnits();
    task.history.AddSleep(clock_units - task.stamp_units, task.nice());
    task.stamp_units = clock_units;
    Rank(task);
    if (task.left_in_round != rounds_[task.home].number) {
      RenewSlice(task);
      task.extra_ticks = 0;
    }
    return ExpireIfSpent(task);
  }

  void Rank(Task& task) {
    task.priority = PriorityOf(task.nice(), task.history);
    Explain(task, "ranked at PR ", task.priority, " for a sleep share of ",
            100 * task.history.SleepShare() / kWholeShare, "%");
  }

  // ---- Tick ----

  void OnTick(Cpu cpu, Task* current) override {
    // A parent that lent the last of its slice while it was waiting has had no reschedule for it.
    if (current != nullptr) current->slice_spent ? Reschedule(cpu) : UseTick(*current);
    Balance(cpu);
  }

  void UseTick(Task& task) {
    const int64_t overrun_ticks = ++task.used_ticks - (SliceTicks(task) + task.extra_ticks);
    if (overrun_ticks < 0) return;
    // When the slice shrinks below what was used, the original adds the overrun to the next one
    // where it probably meant to subtract it.
    task.extra_ticks = overrun_ticks;
    EndSlice(task);
  }

  void EndSlice(Task& task) {
    task.slice_spent = true;
    if (task.running()) Reschedule(task.home);
  }

  // ---- Reschedule ----

  void OnYield(Task& task) override { task.slice_spent = true; }

  // A task that blocks keeps its spent slice, for the wake-up to find.
  void OnStop(Task& task) override {
    const int64_t clock_units = ClockUnits();
    task.history.AddRun(clock_units - task.stamp_units);
    task.stamp_units = clock_units;
    if (!task.runnable() || !task.slice_spent) return;
    Rank(task);
    Requeue(task, ExpireIfSpent(task));
    NoteExpiry(task);
  }

  Task* ChooseNext(Cpu cpu) override {
    if (QueueOf(cpu).empty()) rounds_[cpu].Next();
    if (!FindWork(cpu)) return nullptr;
    if (QueueOf(cpu).SwapIfDrained()) rounds_[cpu].Next();
    return Head(cpu);
  }

  void OnDispatch(Task& task, bool /*switched*/) override { task.stamp_units = ClockUnits(); }

  // ---- Rounds ----

  // Returns the set in which the task belongs.
  Set ExpireIfSpent(Task& task) {
    if (!task.slice_spent) return Set::kActive;
    Explain(task, "expired until the next round: its slice of ", SliceMsOf(task), " ms is spent");
    RenewSlice(task);
    return Set::kExpired;
  }

  static void RenewSlice(Task& task) {
    task.slice_spent = false;
    task.used_ticks = 0;
  }

  void NoteExpiry(const Task& task) {
    int& best_nice = rounds_[task.home].best_expired_nice;
    best_nice = std::min(best_nice, task.nice());
  }

  void OnAdded(Task& task) override {
    if (SetOf(task) == Set::kExpired) NoteExpiry(task);
  }

  void OnRemoved(Task& task) override { task.left_in_round = rounds_[task.home].number; }

  void OnRehoming(Task& task, Cpu destination) override {
    task.left_in_round += rounds_[destination].number - rounds_[task.home].number;
  }

  // ---- Nice and time ----

  int OnRenice(Task& task) override { return PriorityOf(task.nice(), task.history); }

  // It is never stored, so it can shrink while it is being used.
  int64_t SliceMsOf(const Task& task) const {
    return SliceMs(task.nice(), rounds_[task.home].best_expired_nice, base_timeslice_.value());
  }
  int64_t SliceTicks(const Task& task) const { return TicksIn(SliceMsOf(task)); }

  linux26::Slice SliceOf(const linux26::Task& any) const override {
    const auto& task = static_cast<const Task&>(any);
    const int64_t full_ticks = SliceTicks(task);
    return {task.slice_spent ? 0 : full_ticks + task.extra_ticks - task.used_ticks, full_ticks};
  }

  int64_t ClockUnits() const {
    constexpr int64_t kUnitsPerSecond = 1000 * kUnitsPerMs;
    return ticks() * kUnitsPerSecond / hz();
  }

  std::vector<Round> rounds_ = std::vector<Round>(cpu_count());

  sdk::Tunable base_timeslice_{*this,
                               {.name = "base_timeslice",
                                .help = "the slice at nice 0, to which all others are scaled",
                                .unit = "ms",
                                .initial = 300,
                                .min = 10,
                                .max = 10'000,
                                .original = "base_timeslice"}};
};

}  // namespace
}  // namespace plugsched::nicksched

const ps_plugin* plugsched_entry() {
  return plugsched::sdk::TableOf<plugsched::nicksched::Nicksched>();
}
