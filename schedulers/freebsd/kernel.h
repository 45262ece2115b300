// The rules that the FreeBSD kernel applies under any scheduler: scheduling classes, priority
// lending, the ways in which a thread loses the CPU, and the return to user mode. A scheduler
// derives from Kernel and supplies its own run queues and priority formulas.
//
// Throughout, `here` is the CPU on which the kernel code is running.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/bucket_queue.h"
#include "schedulers/freebsd/priorities.h"
#include "schedulers/freebsd/thread.h"

namespace plugsched::freebsd {

template <class T>
class Kernel : public sdk::Scheduler<T> {
 public:
  using sdk::Scheduler<T>::Scheduler;

  void TaskChanged(T& thread, const ps_change_event& event) override {
    switch (event.change) {
      case PS_CHANGE_LENDERS: ReviewLoans(thread, event); return;
      case PS_CHANGE_NICE: Reniced(thread, event.cpu); break;
      case PS_CHANGE_AFFINITY: AffinityChanged(thread, event.cpu); break;
      case PS_CHANGE_POLICY:
        if (!thread.timeshare() || event.old_value == PS_POLICY_IDLE) {
          EnterClass(thread, event.cpu);
        } else if (thread.state() == PS_TASK_AWAY) {
          // The real-time class ends a sleep boost, as any change of class does.
          Assign(thread, thread.user_priority(), event.cpu);
        }
        break;
      default:
        if (idle_level_.Is(event) && !thread.timeshare()) EnterClass(thread, event.cpu);
    }
    EndSystemCall(this->CurrentOn(event.cpu));
  }

  int Priority(const T& thread) const final { return thread.priority - bands().shown_as_zero; }

  // A kernel lock lends the waiter's active priority, and a user mutex lends its user priority.
  int LenderRank(const T& thread) const final {
    return thread.waits_on_kernel_lock() ? thread.priority : thread.user_priority();
  }

 protected:
  // ---- What a policy supplies ----

  virtual const Bands& bands() const = 0;
  virtual int TimesharePriority(const T& thread) const = 0;

  // Gives a thread in any state a different active priority.
  virtual void ChangePriority(T& thread, int priority, sdk::Cpu here) = 0;

  virtual void Reniced(T& thread, sdk::Cpu here) = 0;
  virtual void AffinityChanged(T& thread, sdk::Cpu here) = 0;
  virtual void ClassChanged(T& /*thread*/, sdk::Cpu /*here*/) {}
  virtual void LoanEnded(T& /*thread*/) {}

  // The return to user mode has changed the priority of the thread that has `cpu`.
  virtual void ReturnedToUserMode(T& /*thread*/, sdk::Cpu /*cpu*/) {}

  // ---- Priorities ----

  int PriorityOn(sdk::Cpu cpu) const {
    return freebsd::PriorityOn<T>(this->cpu_info(cpu), bands());
  }

  // Leaves the active priority alone; that follows at the next return to user mode.
  void ComputeUserPriority(T& thread) const {
    thread.own_priority = thread.timeshare()
                              ? TimesharePriority(thread)
                              : kBestIdleClassPriority + static_cast<int>(idle_level_.Of(thread));
    this->LenderChanged(thread);
  }

  void Assign(T& thread, int priority, sdk::Cpu here) {
    SetPriority(thread, thread.Rebase(priority), here);
  }

  // For a new thread whose history is in place. One that differs from its parent in nice or class
  // starts as if it had made that change itself.
  void InheritPriority(T& child, const T* parent) const {
    if (parent != nullptr && parent->nice() == child.nice() && parent->timeshare() &&
        child.timeshare()) {
      child.own_priority = parent->own_priority;
      child.base_priority = parent->base_priority;
    } else {
      ComputeUserPriority(child);
      child.base_priority = child.own_priority;
    }
    child.priority = child.base_priority;
  }

  void AssignSleepPriority(T& thread) {
    const auto named = SleepPriority(bands(), thread.sleep_kind());
    if (named && thread.timeshare()) Assign(thread, *named, thread.cpu());
  }

  void AssignPollPriority(T& thread, sdk::Cpu here) {
    const int named = bands().kernel + kSocketStep;
    if (thread.timeshare() && named < thread.priority) Assign(thread, named, here);
  }

  // ---- Getting and losing the CPU ----

  // Kernel code takes no time here, so a thread is back in user mode as soon as it is picked.
  void SwitchIn(T& thread, sdk::Cpu cpu) {
    if (std::exchange(thread.in_kernel, false)) ReturnToUserMode(thread, cpu);
    if (thread.owes_reschedule) this->Reschedule(cpu);
  }

  // For a thread that stays runnable, given a ps_pick_reason. Says where in its list it belongs.
  End SwitchOut(T& thread, uint32_t reason) {
    // The core calls a change of affinity hard, where FreeBSD's is soft.
    const bool preempted = reason == PS_PICK_HARD && thread.MayRunOn(thread.cpu());
    const End end = preempted && !thread.slice_ended ? End::kHead : End::kTail;
    if (!preempted && reason != PS_PICK_YIELD) Assign(thread, thread.user_priority(), thread.cpu());
    Suspend(thread, thread.in_kernel || !preempted);
    return end;
  }

  // Every switch away drops the requests that were pending.
  static void Suspend(T& thread, bool in_kernel = true) {
    thread.in_kernel = in_kernel;
    thread.owes_reschedule = false;
    thread.slice_ended = false;
  }

  void EndSlice(T& running) {
    running.slice_ended = true;
    this->Reschedule(running.cpu());
  }

  void RequestReschedule(T& thread) {
    if (thread.running()) {
      this->Reschedule(thread.cpu());
    } else {
      thread.owes_reschedule = true;
    }
  }

  // A thread that forks, wakes another or changes a setting passes through the kernel to do it.
  void EndSystemCall(T* caller) {
    if (caller == nullptr || !caller->running()) return;
    if (this->IsPickPending(caller->cpu())) {
      caller->in_kernel = true;
    } else {
      ReturnToUserMode(*caller, caller->cpu());
    }
  }

  // A waker that is exiting never returns to user mode.
  void EndWakersCall(const ps_enqueue_event& event) {
    if (event.waker_next != PS_WAKER_EXITS) EndSystemCall(this->TaskOf(event.waker));
  }

 private:
  void SetPriority(T& thread, int priority, sdk::Cpu here) {
    if (priority == thread.priority) return;
    ChangePriority(thread, priority, here);
    this->LenderChanged(thread);
  }

  // Nothing looks for a better waiter, so a CPU that was won through a sleep boost is kept.
  void ReturnToUserMode(T& thread, sdk::Cpu cpu) {
    const int priority = thread.Rebase(thread.user_priority());
    if (std::exchange(thread.priority, priority) != priority) ReturnedToUserMode(thread, cpu);
  }

  void EnterClass(T& thread, sdk::Cpu here) {
    ComputeUserPriority(thread);
    Assign(thread, thread.user_priority(), here);
    ClassChanged(thread, here);
  }

  // ---- Loans ----

  void ReviewLoans(T& holder, const ps_change_event& event) {
    const int kernel_loan = std::min(kNoLoan, event.best_kernel_lender);
    const int user_loan = std::min(kNoLoan, event.best_user_lender);
    // The event names the holder's CPU, but a loan is made by the thread that has just blocked.
    const ps_task* newest = holder.raw().first_lender;
    const sdk::Cpu here = newest != nullptr ? newest->cpu : event.cpu;
    if (kernel_loan != holder.kernel_loan) ChangeKernelLoan(holder, kernel_loan, here);
    if (user_loan != holder.user_loan) ChangeUserLoan(holder, user_loan, here);
  }

  void ChangeKernelLoan(T& holder, int loan, sdk::Cpu here) {
    const bool released = std::exchange(holder.kernel_loan, loan) < loan;
    int unaided = holder.priority;
    if (released) {
      unaided =
          bands().IsTimeshare(holder.base_priority) ? holder.user_priority() : holder.base_priority;
      holder.borrowing = false;
    }
    if (loan < unaided) {
      holder.borrowing = true;
      this->Explain(holder, "borrows priority ", loan, " from a waiter on its kernel lock");
    }
    SetPriority(holder, std::min(loan, unaided), here);
    if (released && !holder.borrowing) LoanEnded(holder);
  }

  void ChangeUserLoan(T& holder, int loan, sdk::Cpu here) {
    holder.user_loan = loan;
    this->LenderChanged(holder);
    if (holder.priority > holder.user_priority()) {
      this->Explain(holder, "borrows priority ", loan, " from a waiter on its mutex");
      Assign(holder, holder.user_priority(), here);
    } else if (holder.priority < holder.user_priority()) {
      RequestReschedule(holder);
    }
  }

  sdk::Attribute idle_level_{*this,
                             {.name = "idprio",
                              .help = "rank within the idle class; 0 is best",
                              .max = kIdleThreadPriority - kBestIdleClassPriority,
                              .original = "idprio(1)"}};
};

}  // namespace plugsched::freebsd
