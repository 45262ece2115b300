// The queue of waiting tasks that all of the core's scheduling classes use.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "framework/core/scheduling_class.h"

namespace plugsched {

// The waiting tasks of one class that have the same affinity, in order.
struct AffinityGroup {
  std::vector<uint64_t> allowed;  // the words of their set of CPUs; empty if they may use all
  std::map<QueuePosition, Task*> tasks;
};

// Keeps tasks in order of rank, lowest first. If a task can find no CPU, then neither can a later
// task with the same affinity. The queue passes over those, so that placing tasks takes no longer
// when thousands of pinned tasks are waiting.
class ClassQueue {
 public:
  enum class Outcome : uint8_t {
    kTried,     // the task was given a CPU, though the host may have failed to run it
    kMustWait,  // none of the task's CPUs is to be had
    kNoneLeft   // no CPU is to be had for any later task either
  };

  // Gives the task its position among those of equal rank, and adds it.
  void Push(Task& task, int64_t rank, QueueEnd end);

  // Adds a task that has been removed, at its old position.
  void Restore(Task& task);

  // These do nothing if the task is not in the queue.
  void Remove(Task& task);
  void OnAffinityChanged(Task& task);

  // Calls `place` with each task in order, until it is clear that no more can run. `place` returns
  // an Outcome, and may add and remove tasks.
  template <class Place>
  void PlaceInOrder(Place place) {
    for (auto next = candidates_.begin(); next != candidates_.end();) {
      const auto [position, task] = *next;
      const Outcome outcome = place(*task);
      if (outcome == Outcome::kNoneLeft) return;
      if (outcome == Outcome::kMustWait && task->view.restricted == 0) return;
      if (outcome == Outcome::kTried) NominateSuccessor(*task);
      next = candidates_.upper_bound(position);
    }
  }

 private:
  void NominateSuccessor(const Task& task);

  int64_t pushed_ = 0;
  AffinityGroup unrestricted_;
  std::map<std::vector<uint64_t>, AffinityGroup> restricted_;
  std::vector<uint64_t> words_;  // the key of the last search, kept to save an allocation

  // The first task of each group, and any task that follows one which the host failed to run.
  std::map<QueuePosition, Task*> candidates_;
};

}  // namespace plugsched
