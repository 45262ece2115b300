// Who has lately run on one CPU, at what priority and with what word from the plugin.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

class StintLog {
 public:
  struct Stint {
    TaskId task;
    int priority;
    std::string reason;
    Time start;
    Time end;
  };

  void Add(TaskId task, int priority, const std::string& reason, Time from, Time until) {
    Stint* last = stints_.empty() ? nullptr : &stints_.back();
    if (last != nullptr && last->end == from && last->task == task && last->priority == priority &&
        last->reason == reason) {
      last->end = until;
    } else {
      stints_.push_back({task, priority, reason, from, until});
    }
  }

  // The first may have begun earlier.
  std::span<const Stint> Since(Time time) const {
    return {std::ranges::upper_bound(stints_, time, {}, &Stint::end), stints_.end()};
  }

  bool full() const { return stints_.size() >= kMaxStints; }
  void Clear() { stints_.clear(); }

 private:
  static constexpr size_t kMaxStints = 256;

  std::vector<Stint> stints_;
};

}  // namespace plugsched
