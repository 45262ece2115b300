// The tasks that are blocked on one mutex, semaphore, condition, barrier or end of a pipe.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "plugsched/sdk/queue.h"

namespace plugsched {

// The part of a task that a WaitQueue uses.
struct WaitQueueLink : sdk::Link<> {
  int waiting_priority = 0;
  int64_t label = 0;  // labels rise from the front of the queue to its back
};

// A new waiter goes before the first one that has a lower priority. A waiter whose priority changes
// keeps its place, and so may leave the queue out of order. An index by priority finds places
// without a search of all the waiters. Most queues never see a priority above 0, and do without the
// index.
//
// `Task` derives from WaitQueueLink. Priorities are never negative.
template <class Task>
class WaitQueue {
 public:
  bool empty() const { return waiters_.empty(); }
  int size() const { return waiters_.size(); }
  Task* front() const { return waiters_.front(); }
  static bool IsQueued(const WaitQueueLink& task) { return List::IsQueued(task); }

  // The first waiter with the highest priority.
  Task* MostUrgent() const { return index_.empty() ? front() : index_.begin()->second; }

  void Add(Task& task, int priority) {
    task.waiting_priority = priority;
    priority == 0 && index_.empty() ? waiters_.PushBack(task) : AddToIndexed(task);
  }

  void Remove(Task& task) {
    if (!index_.empty()) [[unlikely]]
      RemoveFromIndex(task);
    waiters_.Unlink(task);
  }

  Task* PopFront() {
    Task* task = front();
    if (task != nullptr) Remove(*task);
    return task;
  }

  void SetPriority(Task& waiter, int priority) {
    if (index_.empty()) Reindex();
    RemoveFromIndex(waiter);
    waiter.waiting_priority = priority;
    index_.emplace(KeyOf(waiter), &waiter);
  }

 private:
  using List = sdk::Queue<Task>;
  using Key = std::pair<int, int64_t>;

  // Labels start far apart, and a newcomer takes only a little of a gap, so that they rarely run
  // out.
  static constexpr int64_t kWideGap = int64_t{1} << 40;
  static constexpr int64_t kStep = int64_t{1} << 20;

  static Key KeyOf(const Task& task) { return {-task.waiting_priority, task.label}; }

  [[gnu::noinline]] void AddToIndexed(Task& task) {
    if (index_.empty()) Reindex();
    Task* behind = FirstBelow(task.waiting_priority);
    behind != nullptr ? waiters_.InsertBefore(*behind, task) : waiters_.PushBack(task);
    const Task* ahead = List::Previous(task);
    const int64_t low = ahead != nullptr ? ahead->label : 0;
    const int64_t gap = (behind != nullptr ? behind->label : INT64_MAX) - low;
    task.label = low + std::min(kStep, gap / 2);
    if (gap < 2) {
      Reindex();
    } else {
      index_.emplace(KeyOf(task), &task);
    }
  }

  // Compares the first waiter of each lower priority.
  Task* FirstBelow(int priority) const {
    Task* first = nullptr;
    for (auto next = index_.lower_bound({1 - priority, 0}); next != index_.end();
         next = index_.lower_bound({next->first.first + 1, 0})) {
      if (first == nullptr || next->second->label < first->label) first = next->second;
    }
    return first;
  }

  [[gnu::noinline]] void RemoveFromIndex(const Task& task) { index_.erase(KeyOf(task)); }

  void Reindex() {
    index_.clear();
    int64_t label = 0;
    for (Task& waiter : waiters_) {
      waiter.label = label += kWideGap;
      index_.emplace(KeyOf(waiter), &waiter);
    }
  }

  List waiters_;
  std::map<Key, Task*> index_;  // of all the waiters, or empty if all have priority 0
};

}  // namespace plugsched
