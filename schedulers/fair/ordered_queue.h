// A run queue that keeps its waiting tasks sorted in a Timeline; the running task is not in the
// Timeline. CFS and EEVDF each derive their run queue from this class.
#pragma once

#include "schedulers/fair/run_queue.h"
#include "schedulers/fair/timeline.h"

namespace plugsched::fair {

// See Timeline for the parameters.
template <class T, auto Key, bool Searchable>
class OrderedQueue : public RunQueue {
 public:
  using TaskType = T;
  using Order = Timeline<T, Key, Searchable>;
  using RunQueue::RunQueue;

  T* running() const { return static_cast<T*>(current()); }
  const Order& order() const { return order_; }

 protected:
  void Insert(T& task) {
    Add(task);
    order_.Insert(task);
  }

  void Extract(T& task, Standing standing) {
    if (&task != current()) order_.Remove(task);
    Remove(task, standing);
  }

  // Runs another member, or nobody. The outgoing one goes behind those with an equal key.
  void SwitchTo(T* next) {
    if (current() != nullptr) order_.Insert(*running());
    if (next != nullptr) order_.Remove(*next);
    SetCurrent(next);
  }

 private:
  Order order_;
};

}  // namespace plugsched::fair
