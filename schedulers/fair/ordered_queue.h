// A queue that keeps its waiting entities sorted in a Timeline; the running entity is not in the
// Timeline. CFS and EEVDF each derive their queue from this class.
#pragma once

#include "schedulers/fair/run_queue.h"
#include "schedulers/fair/timeline.h"

namespace plugsched::fair {

// See Timeline for the parameters.
template <class T, auto Key, bool Searchable>
class OrderedQueue : public EntityQueue {
 public:
  using TaskType = T;
  using Order = Timeline<T, Key, Searchable>;
  using EntityQueue::EntityQueue;

  T* running() const { return static_cast<T*>(current()); }
  const Order& order() const { return order_; }

 protected:
  void Insert(T& entity) {
    Add(entity);
    order_.Insert(entity);
  }

  void Extract(T& entity, Standing standing) {
    if (&entity != current()) order_.Remove(entity);
    Remove(entity, standing);
  }

  // Calls `change`, which may alter a member's key and vruntime.
  template <class Change>
  void Reorder(T& member, Change change) {
    if (&member != current()) order_.Remove(member);
    change();
    if (&member != current()) order_.Insert(member);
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
