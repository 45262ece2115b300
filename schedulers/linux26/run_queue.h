// One CPU's runnable tasks: an active and an expired set, each with a list for every priority.
// The schedulers that have a single array leave the expired set empty.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "schedulers/linux26/task.h"

namespace plugsched::linux26 {

// Enough for the widest scale in the family, PR 0 to 58.
inline constexpr int kLevels = 59;

enum class Set : uint8_t { kActive, kExpired };

class RunQueue {
 public:
  using Lists = sdk::PriorityQueues<Task, kLevels>;

  bool empty() const { return arrays_[0].empty() && arrays_[1].empty(); }
  const Lists& lists(Set set) const { return arrays_[ArrayOf(set)]; }

  Set SetOf(const Task& task) const {
    return task.queued_in_array == active_ ? Set::kActive : Set::kExpired;
  }

  // The number of swaps of the sets after which the task is active.
  int64_t RoundOf(const Task& task) const {
    return swaps_ + (SetOf(task) == Set::kExpired ? 1 : 0);
  }

  // The list that holds the task: that of its priority, unless it has been promoted since.
  int LevelOf(const Task& task) const {
    const int level = task.queued_at_level;
    const int64_t gained = promotions_ - task.queued_after_promotions;
    if (gained == 0 || level <= floor_ || level > kWorstPromotedLevel) return level;
    return static_cast<int>(std::max<int64_t>(floor_, level - gained));
  }

  // No task here last ran before this time. It saves reading a long queue that is all cache-warm.
  int64_t earliest_run_ns() const { return earliest_run_ns_; }

  void PushBack(Task& task, Set set) {
    Admit(task, ArrayOf(set));
    arrays_[task.queued_in_array].PushBack(task.priority, task);
  }

  // The task takes the set and the priority of `position`.
  void InsertBefore(Task& position, Task& task) {
    task.priority = LevelOf(position);
    Admit(task, position.queued_in_array);
    arrays_[task.queued_in_array].InsertBefore(task.priority, position, task);
  }

  void Remove(Task& task) { arrays_[task.queued_in_array].Remove(LevelOf(task), task); }

  // Moves a queued task to the tail of its priority's list in `set`.
  void MoveToBack(Task& task, Set set) {
    const bool already_there = sdk::Queue<Task>::Next(task) == nullptr && SetOf(task) == set &&
                               LevelOf(task) == task.priority;
    if (!already_there) {
      Remove(task);
      PushBack(task, set);
    } else if (arrays_[0].size() + arrays_[1].size() == 1) {
      earliest_run_ns_ = task.last_ran_ns;  // as Admit would have set it
    }
  }

  // Calls `visit` on each task until it returns false; it may remove that task. The expired set
  // comes before the active one, each from its best level to its worst, and each list from its
  // tail.
  template <class Visitor>
  void VisitInMigrationOrder(Visitor visit) const {
    for (const Set set : {Set::kExpired, Set::kActive}) {
      const Lists& all = lists(set);
      for (int level = all.FirstLevel(); level != sdk::kNoLevel;
           level = all.FirstLevel(level + 1)) {
        for (Task* next = all[level].back(); next != nullptr;) {
          if (!visit(*std::exchange(next, sdk::Queue<Task>::Previous(*next)))) return;
        }
      }
    }
  }

  // The task that would run next, even if that takes a swap of the sets. Null if there is none.
  const Task* Upcoming() const {
    return lists(arrays_[active_].empty() ? Set::kExpired : Set::kActive).First();
  }

  // Makes the expired set the active one if that is empty, and says whether it did.
  bool SwapIfDrained() {
    if (!arrays_[active_].empty()) return false;
    active_ = 1 - active_;
    ++swaps_;
    return true;
  }

  // Appends each list to the next better one, as far as `floor`. The last level never moves.
  void Promote(int floor);

  // " hog:25 make:31 | expired cc:25"
  std::string Describe() const;

 private:
  static constexpr int kWorstPromotedLevel = kLevels - 2;

  int ArrayOf(Set set) const { return set == Set::kActive ? active_ : 1 - active_; }

  void Admit(Task& task, int array) {
    earliest_run_ns_ = empty() ? task.last_ran_ns : std::min(earliest_run_ns_, task.last_ran_ns);
    task.queued_in_array = array;
    Label(task, task.priority);
  }

  void Label(Task& task, int level) const {
    task.queued_at_level = level;
    task.queued_after_promotions = promotions_;
  }

  int active_ = 0;
  int64_t swaps_ = 0;
  int64_t earliest_run_ns_ = 0;
  // Promotions are counted, so that one costs the same however many tasks it moves.
  int floor_ = 0;
  int64_t promotions_ = 0;
  std::array<Lists, 2> arrays_;
};

}  // namespace plugsched::linux26
