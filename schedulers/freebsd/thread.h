// The per-thread state that the FreeBSD kernel keeps, whichever scheduler it was built with.
#pragma once

#include <algorithm>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/priorities.h"

namespace plugsched::freebsd {

inline constexpr int kNoLoan = kIdleThreadPriority;

struct Thread : sdk::Task {
  int priority = kIdleThreadPriority;       // the only one that queues and preemption look at
  int base_priority = kIdleThreadPriority;  // what `priority` would be without a kernel loan
  int own_priority = kIdleThreadPriority;   // the policy's latest verdict

  int user_loan = kNoLoan;    // the best waiter on its priority-inheriting user mutexes
  int kernel_loan = kNoLoan;  // the best waiter on its kernel locks
  bool borrowing = false;     // a kernel loan is in force

  bool in_kernel = true;         // it returns to user mode when it is next put on a CPU
  bool owes_reschedule = false;  // one was requested while it was off the CPU
  bool slice_ended = false;

  int list = 0;  // which list of a queue holds it

  // What `priority` should be in user mode. The two can differ for a long time.
  int user_priority() const { return std::min(own_priority, user_loan); }

  bool timeshare() const { return policy() != PS_POLICY_IDLE; }
  bool queued() const { return sdk::Queue<Thread>::IsQueued(*this); }

  // Such a wait is no sleep: it earns neither a boost nor credit.
  bool waits_on_kernel_lock() const { return sleep_kind() == PS_SLEEP_LOCK && uninterruptible(); }

  // Sets the base priority, and returns what `priority` should become.
  int Rebase(int new_base) {
    base_priority = new_base;
    if (borrowing && priority < new_base) return priority;
    borrowing = borrowing || kernel_loan < new_base;
    return std::min(new_base, kernel_loan);
  }
};

// The priority of what a CPU is running. T is the plugin's own kind of Thread.
template <class T>
int PriorityOn(const ps_cpu& cpu, const Bands& bands) {
  if (const T* running = sdk::Scheduler<T>::TaskOf(cpu.current)) return running->priority;
  return cpu.taken != 0 ? bands.realtime : kIdleThreadPriority;
}

}  // namespace plugsched::freebsd
