// Notices changes of PR. Plugins announce none, so it asks: about each task that has just done
// something or is running, and now and then about all.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "framework/observe/history.h"

namespace plugsched {

class PriorityWatch {
 public:
  void Note(const Event& event);

  // Calls `changed` for each living task whose PR is new.
  void Poll(const History& history, Time now, Inspector& inspector,
            const std::function<void(TaskId, int)>& changed);

  int Of(TaskId task) const { return known_[IndexOf(task)].value_or(0); }

 private:
  std::vector<std::optional<int>> known_;
  std::vector<TaskId> touched_;
  size_t events_since_sweep_ = 0;
  Time next_sweep_{};
};

}  // namespace plugsched
