#include "framework/core/deadline_class.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "framework/core/loans.h"
#include "framework/core/realtime_limit.h"
#include "framework/model/event.h"

namespace plugsched {

DeadlineClass::DeadlineClass(Core& core, bool exact_budgets)
    : SchedulingClass(core),
      exact_budgets_(exact_budgets),
      running_(cpus().size()),
      budget_timers_(cpus().size()) {}

bool DeadlineClass::Claims(Policy /*policy*/, int realtime_priority) const {
  return realtime_priority == kDeadlinePriority;
}

bool DeadlineClass::KeepsPlace(const Task& task, Policy policy) const {
  return policy.reservation == task.policy.reservation;
}

int DeadlineClass::PriorityOf(const Task& /*task*/) const { return -1 - kDeadlinePriority; }

// ---- Reservations ----

// A lock's holder borrows the reservation of its most urgent waiter, unless it is more urgent
// itself.
void DeadlineClass::ChooseReservation(Task& task) {
  DeadlineTask& state = task.deadline;
  const Time own_deadline = task.policy.deadline() ? state.budget.deadline : kNever;
  const Task* lender = Loans::MostUrgentLender(task);
  state.boosted = lender != nullptr && lender->task_class == task.task_class &&
                  lender->deadline.budget.deadline < own_deadline;
  state.budget.reservation =
      state.boosted ? lender->deadline.budget.reservation : task.policy.reservation;
}

// A task that returns to the class, or changes its reservation, before its next period goes on with
// its old budget as if it had slept. Otherwise it could get a new budget whenever it liked.
void DeadlineClass::OnJoin(Task& task) {
  DeadlineTask& state = task.deadline;
  const DeadlineTask old = std::exchange(
      state, {.budget = {.deadline = now() + task.policy.reservation.deadline}, .slept = true});
  ChooseReservation(task);
  state.budget.StartAfresh(now());
  if (old.boosted || state.boosted || old.budget.next_period() <= now()) return;
  state.budget.deadline += old.budget.next_period() - state.budget.next_period();
  state.budget.left = std::min(state.budget.left, old.budget.left);
  if (state.budget.exhausted()) ThrottleOrReplenish(task);
}

void DeadlineClass::OnLeave(Task& task) { task.deadline.replenish_timer = 0; }

void DeadlineClass::OnLendersChanged(Task& task) {
  ChooseReservation(task);
  if (task.deadline.boosted && task.deadline.replenish_timer != 0) Replenish(task);
}

// ---- The queue ----

// A throttled task is not in the queue, and does not count in the realtime_tasks of its CPU.
void DeadlineClass::Enqueue(Task& task, QueueEnd end) {
  DeadlineTask& state = task.deadline;
  const Reservation& reservation = state.budget.reservation;
  if (std::exchange(state.slept, false) && state.replenish_timer == 0 &&
      state.budget.OnWakeUp(now(), reservation.deadline < reservation.period) ==
          DeadlineBudget::WakeUp::kMustWait) {
    ThrottleOrReplenish(task);
  }
  if (state.replenish_timer != 0) {
    MarkThrottled(
        task, kThrottledByDeadlineBudget,
        absl::StrCat("it has no deadline budget left, of ", FormatDuration(reservation.runtime),
                     " in each ", FormatDuration(reservation.period)));
    return;
  }
  waiting_.Push(task, state.budget.deadline.count(), end);
  ++cpus()[task.view.cpu].view.realtime_tasks;
}

void DeadlineClass::Dequeue(Task& task) {
  task.deadline.slept = task.state() == RunState::kBlocked;
  if (task.account.is_throttled()) {
    MarkUnthrottled(task);
    return;
  }
  waiting_.Remove(task);
  --cpus()[task.view.cpu].view.realtime_tasks;
}

void DeadlineClass::Yield(Task& task) {
  Charge(task);
  task.deadline.budget.Discard();
  Requeue(task, QueueEnd::kBack);
}

// ---- Placement ----

// The deadline that a task must beat to get the CPU. That may be the deadline of its fair server.
Time DeadlineClass::DeadlineOn(Cpu cpu) const {
  const Time server = realtime_limit() != nullptr ? realtime_limit()->DeadlineOn(cpu) : kNever;
  if (!running_.Contains(cpu)) return server;
  return std::min(server, cpus()[cpu].current->deadline.budget.deadline);
}

// Returns the best CPU of those that the task can preempt, or kNoCpu. The best runs no deadline
// task, is large enough, is the task's last CPU and has the least urgent work, in that order.
Cpu DeadlineClass::CpuFor(const Task& task) const {
  const DeadlineBudget& budget = task.deadline.budget;
  const int64_t needed_capacity =
      BandwidthOf(budget.reservation.runtime, budget.reservation.deadline) * PS_FULL_CAPACITY >>
      kBandwidthBits;
  const auto merit = [&](Cpu cpu) {
    const CpuState& state = cpus()[cpu];
    const Task* rival = state.current;
    const int urgency =
        rival == nullptr || rival->behind_plugin() ? 0 : 1 + rival->realtime_priority;
    return std::tuple(DeadlineOn(cpu) == kNever,
                      std::min<int64_t>(state.view.capacity, needed_capacity), DeadlineOn(cpu),
                      cpu == task.view.cpu, -urgency);
  };
  Cpu best = kNoCpu;
  for (const Cpu cpu : CpuSpan(task.view.allowed)) {
    if (budget.deadline < DeadlineOn(cpu) && (best == kNoCpu || merit(cpu) > merit(best)))
      best = cpu;
  }
  return best;
}

void DeadlineClass::Place() {
  if (realtime_limit() != nullptr) {
    for (const Cpu cpu : running_) {
      Task& task = *cpus()[cpu].current;
      if (DeadlineOn(cpu) < task.deadline.budget.deadline) Requeue(task, QueueEnd::kFront);
    }
  }
  // A task that is preempted here has a later deadline, so the queue comes to it afterwards.
  waiting_.PlaceInOrder([&](Task& task) {
    const Cpu cpu = CpuFor(task);
    if (cpu == kNoCpu) return ClassQueue::Outcome::kMustWait;
    Dispatch(task, cpu);
    return ClassQueue::Outcome::kTried;
  });
}

void DeadlineClass::Dispatch(Task& task, Cpu cpu) {
  if (!Preempt(task, cpu)) return;
  waiting_.Remove(task);
  running_.Add(cpu);
  const Time start = task.deadline.charged_until = task.account.runs_from();
  if (!exact_budgets_) {
    WantTick();
    return;
  }
  const int capacity = cpus()[cpu].view.capacity;
  const Duration lasts =
      (task.deadline.budget.left * PS_FULL_CAPACITY + Duration(capacity - 1)) / capacity;
  budget_timers_[cpu] = SetTimer(start + lasts, task.view.id);
}

// ---- Budgets ----

// A budget is an amount of work, so it lasts longer on a smaller CPU.
void DeadlineClass::Charge(Task& task) const {
  DeadlineTask& state = task.deadline;
  if (now() <= state.charged_until) return;
  const Duration ran = now() - std::exchange(state.charged_until, now());
  state.budget.left -= ran * cpus()[task.view.cpu].view.capacity / PS_FULL_CAPACITY;
}

void DeadlineClass::OnStop(Task& task) {
  running_.Remove(task.view.cpu);
  budget_timers_[task.view.cpu] = 0;
  Charge(task);
  if (task.deadline.budget.exhausted()) ThrottleOrReplenish(task);
}

void DeadlineClass::StopIfExhausted(Cpu cpu) {
  Task& task = *cpus()[cpu].current;
  Charge(task);
  if (task.deadline.budget.exhausted()) Requeue(task, QueueEnd::kBack);
}

bool DeadlineClass::OnTick() {
  if (exact_budgets_) return false;
  for (const Cpu cpu : running_) StopIfExhausted(cpu);
  return !running_.empty();
}

void DeadlineClass::ThrottleOrReplenish(Task& task) {
  DeadlineTask& state = task.deadline;
  if (state.boosted || state.budget.next_period() <= now()) {
    state.budget.Replenish(now());
  } else {
    state.replenish_timer = SetTimer(state.budget.next_period(), task.view.id);
  }
}

// Ends the throttle of a task that is on no CPU, whether it is awake or not.
void DeadlineClass::Replenish(Task& task) {
  task.deadline.replenish_timer = 0;
  task.deadline.budget.Replenish(now());
  Loans::UpdateUrgency(task);
  if (!task.runnable()) return;
  MarkUnthrottled(task);
  Enqueue(task, QueueEnd::kBack);
  RequestPlacement();
}

void DeadlineClass::OnTimer(uint32_t key, uint64_t serial) {
  Task* task = tasks().Find(static_cast<TaskId>(key));
  if (task == nullptr) return;
  if (serial == task->deadline.replenish_timer) {
    Replenish(*task);
  } else if (serial == budget_timers_[task->view.cpu]) {
    StopIfExhausted(task->view.cpu);
  }
}

}  // namespace plugsched
