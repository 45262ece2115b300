// Detects changes of a task's priority (PR), for timelines and traces.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "framework/observe/history.h"

namespace plugsched {

// Plugins do not announce a change of priority, so this class polls for one. Each poll asks about
// the running tasks, and the tasks that just had an event or got a loan. Now and then a poll scans
// all tasks.
class PriorityPoller {
 public:
  void Note(const Event& event);

  // Calls `changed` for each task whose PR differs from the last one seen. Skips exited tasks.
  void Poll(const History& history, Time now, Inspector& inspector,
            const std::function<void(TaskId, int)>& changed);

  int Of(TaskId task) const { return known_[IndexOf(task)].value_or(0); }

 private:
  void TouchHolders(TaskId holder);

  std::map<TaskId, int64_t> awaited_lock_;
  std::map<int64_t, TaskId> holder_;  // by lock
  std::vector<std::optional<int>> known_;
  std::vector<TaskId> touched_;
  size_t events_since_scan_ = 0;
  Time next_scan_{};
};

}  // namespace plugsched
