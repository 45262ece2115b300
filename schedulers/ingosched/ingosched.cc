// ingosched: Ingo Molnar's O(1) scheduler, the standard scheduler of Linux 2.6.15.
//
// A task earns credit by sleeping and loses it by running. The credit moves the task's priority by
// up to five levels in either direction. A task that finishes its slice waits in the expired set
// for the next round, unless it has enough credit to be rated interactive.
//
// The rules and the integer arithmetic are those of the original, and so are the faults. A task
// that uses 90% of the CPU but sleeps briefly on a timer is rated interactive, and keeps a task
// that waits for a disk off the CPU.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "schedulers/ingosched/credit.h"
#include "schedulers/linux26/scheduler.h"

namespace plugsched::ingosched {
namespace {

using linux26::Set;
using sdk::Cpu;

constexpr int kChildBonusPercent = 95;
constexpr int64_t kShortestPieceMs = 10;
constexpr int64_t kStarvationMsPerTask = 1000;

// The part of a wait for the CPU that counts as sleep when the waker was a task: about 30%.
constexpr int64_t kWaitCreditPer128 = 38;

// A child that slept less than its parent has this share in the parent's credit when it has ended.
constexpr int64_t kExitShareDivisor = 4;

// One CPU's pass through its active set.
struct Round {
  std::optional<int64_t> first_slice_end_tick;
  int best_expired_nice = std::numeric_limits<int>::max();
};

class Ingosched final : public linux26::Scheduler<Task> {
 public:
  static constexpr sdk::About kAbout{
      .name = "ingosched",
      .summary = "Linux 2.6 O(1): sleep earns priority, and interactive tasks never expire",
      .fidelity = "Matches Linux 2.6.14's code on one CPU, and 2.6.15's on several",
      .wakes_before_exit = true};
  using Scheduler::Scheduler;

  // A thread's parent is the parent of its process, and not the thread that created it.
  void TaskCreated(Task& task, Task* creator) override {
    Scheduler::TaskCreated(task, creator);
    if (creator == nullptr) return;
    if (task.kind() == PS_KIND_THREAD) {
      task.process_parent_id = creator->process_parent_id;
    } else {
      task.process_parent_id = creator->id();
      process_parents_[creator->id()] = creator;
    }
  }

  // Nobody reaps a thread, so a thread hands back as it exits.
  void TaskExited(Task& task, Task* /*first_thread*/) override {
    process_parents_.erase(task.id());
    if (task.kind() != PS_KIND_THREAD) return;
    const auto parent = process_parents_.find(task.process_parent_id);
    if (parent != process_parents_.end()) HandBack(task, *parent->second);
  }

  void TaskReaped(Task& child, Task* parent) override {
    if (parent != nullptr && child.kind() != PS_KIND_THREAD) HandBack(child, *parent);
  }

  // A task can leave the plugin without exiting.
  void TaskReleased(Task& task) override {
    Scheduler::TaskReleased(task);
    process_parents_.erase(task.id());
  }

  int64_t RoundRobinQuantum(const Task& task) const override {
    return NanosecondsIn(SliceTicks(task));
  }

 private:
  // ---- Fork and exit ----

  // The parent's slice is split, so that forking gains no CPU time.
  void OnFork(Task& child, Task* parent) override {
    const int64_t slice_ticks = parent != nullptr ? parent->slice_left_ticks : SliceTicks(child);
    child.slice_left_ticks = (slice_ticks + 1) / 2;
    child.stamp_ns = now_ns();
    if (parent != nullptr) {
      parent->slice_left_ticks = slice_ticks / 2;
      if (parent->slice_left_ticks == 0) EndSlice(*parent);
      const int bonus = BonusOf(parent->credit_ns);
      parent->credit_ns = bonus * kCreditPerBonusNs;
      child.credit_ns = bonus * kChildBonusPercent / 100 * kCreditPerBonusNs;
    }
    child.priority = PriorityOf(child.nice(), child.credit_ns);
  }

  void HandBack(const Task& child, Task& parent) const {
    if (child.in_first_slice && child.home == parent.home) {
      parent.slice_left_ticks =
          std::min(parent.slice_left_ticks + child.slice_left_ticks, SliceTicks(child));
    }
    if (child.credit_ns < parent.credit_ns) {
      parent.credit_ns = parent.credit_ns / kExitShareDivisor * (kExitShareDivisor - 1) +
                         child.credit_ns / kExitShareDivisor;
    }
  }

  // ---- Becoming runnable ----

  Set OnWake(Task& task, const ps_enqueue_event& event) override {
    if (task.sleep_kind() == PS_SLEEP_PIPE && !task.uninterruptible()) {
      Explain(task, "left at PR ", task.priority, ": a wait on a pipe earns no credit");
      return Set::kActive;
    }
    task.cause = task.uninterruptible()   ? Cause::kDisk
                 : event.waker == nullptr ? Cause::kInterrupt
                                          : Cause::kTask;
    Credit(task, now_ns() - task.stamp_ns);
    return Set::kActive;
  }

  // It counts as a wake-up by the migration thread.
  Set OnForcedMove(Task& task) override {
    if (task.cause == Cause::kNone) task.cause = Cause::kTask;
    Credit(task, now_ns() - task.stamp_ns);
    return Set::kActive;
  }

  void OnJoin(Task& task) override {
    task.priority = linux26::StaticPriority(task.nice());
    task.stamp_ns = now_ns();
    task.cause = Cause::kNone;
  }

  void Credit(Task& task, int64_t sleep_ns) {
    task.credit_ns = CreditAfterSleep(task, sleep_ns);
    task.priority = PriorityOf(task.nice(), task.credit_ns);
    task.stamp_ns = now_ns();
    if (raw().listening != 0) ExplainRank(task);
  }

  void ExplainRank(const Task& task) const {
    const int64_t threshold_ns = ThresholdNs(task.nice());
    if (task.cause == Cause::kDisk && !task.kernel_thread() && task.credit_ns >= threshold_ns) {
      Explain(task, "held at PR ", task.priority, ": disk sleep earns at most ",
              threshold_ns / sdk::kMillisecond, " ms of credit");
    } else {
      Explain(task, IsInteractive(task.nice(), task.priority) ? "rated" : "not",
              " interactive at PR ", task.priority, ", with ", task.credit_ns / sdk::kMillisecond,
              " ms of credit");
    }
  }

  // ---- Tick ----

  void OnTick(Cpu cpu, Task* current) override {
    if (current != nullptr) UseTick(*current);
    Balance(cpu);
  }

  void UseTick(Task& task) {
    if (SetOf(task) == Set::kExpired) {
      Reschedule(task.home);
    } else if (--task.slice_left_ticks == 0) {
      EndSlice(task);
    } else if (IsInteractive(task.nice(), task.priority) && EndsPiece(task)) {
      Explain(task, "rated interactive, so it takes turns with its equals at PR ", task.priority);
      Requeue(task, Set::kActive);
      Reschedule(task.home);
    }
  }

  // The slice of an interactive task is served in pieces, which are shorter the more credit it has.
  bool EndsPiece(const Task& task) const {
    const int doublings = std::max(kMaxBonus - 1 - BonusOf(task.credit_ns), 0);
    const int64_t piece_ticks = (TicksIn(kShortestPieceMs) << doublings) * cpu_count();
    return task.slice_left_ticks >= piece_ticks &&
           (SliceTicks(task) - task.slice_left_ticks) % piece_ticks == 0;
  }

  // The run that ends here is charged only at the reschedule, too late to affect this priority.
  void EndSlice(Task& task) {
    task.priority = PriorityOf(task.nice(), task.credit_ns);
    task.slice_left_ticks = SliceTicks(task);
    task.in_first_slice = false;
    if (!task.queued()) return;

    Round& round = rounds_[task.home];
    const int64_t started_tick = round.first_slice_end_tick.value_or(ticks());
    round.first_slice_end_tick = started_tick;
    const bool interactive = IsInteractive(task.nice(), task.priority);
    const bool starving =
        ticks() - started_tick > TicksIn(kStarvationMsPerTask) * TasksOn(task.home) ||
        task.nice() > round.best_expired_nice;
    if (interactive && !starving) {
      Explain(task, "rated interactive at PR ", task.priority, ": stays active after its slice");
      Requeue(task, Set::kActive);
    } else {
      Explain(task, "expired at PR ", task.priority,
              interactive ? ": the expired set is starving" : ": not interactive");
      Requeue(task, Set::kExpired);
      round.best_expired_nice = std::min(round.best_expired_nice, task.nice());
    }
    Reschedule(task.home);
  }

  // ---- Reschedule ----

  void OnYield(Task& task) override {
    Explain(task, "yielded into the expired set");
    Requeue(task, Set::kExpired);
  }

  void OnStop(Task& task) override {
    // A thread hands back its credit while it is still on its CPU, before its last run is charged.
    if (task.kind() == PS_KIND_THREAD && task.state() == PS_TASK_EXITED) return;
    task.credit_ns = CreditAfterRun(task.credit_ns, now_ns() - task.stamp_ns);
    task.stamp_ns = now_ns();
  }

  Task* ChooseNext(Cpu cpu) override {
    if (!FindWork(cpu)) {
      rounds_[cpu].first_slice_end_tick.reset();
      return nullptr;
    }
    if (QueueOf(cpu).SwapIfDrained()) rounds_[cpu] = {};
    return Head(cpu);
  }

  // The wait for the CPU counts as more sleep, which lets busy sleepers prop each other up.
  void OnDispatch(Task& task, bool /*switched*/) override {
    if (task.cause == Cause::kInterrupt || task.cause == Cause::kTask) {
      const int64_t wait_ns = now_ns() - task.stamp_ns;
      Credit(task, task.cause == Cause::kTask ? wait_ns * kWaitCreditPer128 / 128 : wait_ns);
      Requeue(task, Set::kActive);
    }
    task.cause = Cause::kNone;
    task.stamp_ns = now_ns();
  }

  // ---- Nice ----

  // The credit shows again when the priority is next worked out.
  int OnRenice(Task& task) override { return linux26::StaticPriority(task.nice()); }

  int64_t SliceTicks(const linux26::Task& task) const { return TicksIn(SliceMs(task.nice())); }

  linux26::Slice SliceOf(const linux26::Task& task) const override {
    return {static_cast<const Task&>(task).slice_left_ticks, SliceTicks(task)};
  }

  std::vector<Round> rounds_ = std::vector<Round>(cpu_count());

  // The living tasks that have forked a process, by id.
  std::map<ps_task_id, Task*> process_parents_;
};

}  // namespace
}  // namespace plugsched::ingosched

const ps_plugin* plugsched_entry() {
  return plugsched::sdk::TableOf<plugsched::ingosched::Ingosched>();
}
