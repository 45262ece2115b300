// The order in which the sweep visits threads: the newest process first, and within a process the
// oldest thread first. Threads that the sweep moves to another list arrive there in this order.
#pragma once

#include <unordered_map>

#include "plugsched/sdk.h"
#include "schedulers/4bsd/thread.h"

namespace plugsched::bsd {

class SweepOrder {
 public:
  using Threads = sdk::Queue<Thread, SweepOrder>;

  Threads::Iterator begin() const { return threads_.begin(); }
  Threads::Iterator end() const { return threads_.end(); }

  void Add(Thread& thread) {
    Thread*& newest = newest_of_process_[thread.raw().process];
    Thread* next = newest != nullptr ? Threads::Next(*newest) : threads_.front();
    next != nullptr ? threads_.InsertBefore(*next, thread) : threads_.PushBack(thread);
    newest = &thread;
  }

  void Remove(Thread& thread) {
    const ps_task_id process = thread.raw().process;
    Thread* older = Threads::Previous(thread);
    threads_.Remove(thread);
    if (newest_of_process_[process] != &thread) return;
    if (older != nullptr && older->raw().process == process) {
      newest_of_process_[process] = older;
    } else {
      newest_of_process_.erase(process);
    }
  }

 private:
  Threads threads_;
  std::unordered_map<ps_task_id, Thread*> newest_of_process_;
};

}  // namespace plugsched::bsd
