// A log of what ran recently on one CPU, from which Explainer finds the rivals of a waiting task.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Holds intervals in order of time. When the log is full, its owner must read it and clear it.
class RunLog {
 public:
  // A time in which one task ran, with an unchanged priority and reason from the plugin.
  struct Interval {
    TaskId task;
    int priority;
    std::string reason;
    Time start;
    Time end;
  };

  void Add(TaskId task, int priority, const std::string& reason, Time from, Time until) {
    Interval* last = intervals_.empty() ? nullptr : &intervals_.back();
    if (last != nullptr && last->end == from && last->task == task && last->priority == priority &&
        last->reason == reason) {
      last->end = until;
    } else {
      intervals_.push_back({task, priority, reason, from, until});
    }
  }

  // The intervals that end after `time`. The first of them may have begun before `time`.
  std::span<const Interval> Since(Time time) const {
    return {std::ranges::upper_bound(intervals_, time, {}, &Interval::end), intervals_.end()};
  }

  bool full() const { return intervals_.size() >= kMaxIntervals; }
  void Clear() { intervals_.clear(); }

 private:
  static constexpr size_t kMaxIntervals = 256;

  std::vector<Interval> intervals_;
};

}  // namespace plugsched
