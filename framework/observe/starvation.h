// Finds tasks that go without the CPU. Overload alone does not count: a task is measured against
// what an equal split of the CPUs among all runnable tasks would have given it.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

// Like the other detectors, it sees each event before the history does.
class StarvationDetector {
 public:
  explicit StarvationDetector(const History& history) : history_(history) {}

  void Pass(Duration time) {
    const int runnable = history_.running() + history_.waiting();
    const int cpus = history_.cpu_count();
    equal_share_ += runnable <= cpus ? time : time * cpus / runnable;
  }
  void OnCreated() { marks_.emplace_back(); }
  void OnRunnable(TaskId id, Time now) {
    marks_[IndexOf(id)] = {equal_share_, equal_share_, now, history_[id].run};
  }
  void OnPreempted(TaskId id) { marks_[IndexOf(id)].wait_began = equal_share_; }
  void OnDispatched(TaskId id, Time now) {
    if (now - history_[id].since >= kLongWait) EndWait(id, now);
  }
  void OnBlockedOrExited(TaskId id, Time now) {
    if (now - marks_[IndexOf(id)].woke_at >= kLongWait) EndSpell(id, now);
  }
  std::optional<Finding> Finish(Time end);

 private:
  static constexpr Duration kLongWait = std::chrono::seconds(1);

  struct Marks {
    Duration wait_began{};  // this and the next are readings of equal_share_
    Duration woke{};
    Time woke_at{};
    Duration run_at_wake{};
  };

  void EndWait(TaskId id, Time now);
  void EndSpell(TaskId id, Time now);
  void Accuse(TaskId id, Duration shortfall, Time from, Time until, const std::string& complaint);

  const History& history_;
  Duration equal_share_{};  // what a task that was always runnable would have had so far
  std::vector<Marks> marks_;
  std::set<TaskId> victims_;
  TaskId worst_ = TaskId::kNone;
  Duration worst_shortfall_{};
  Finding finding_;
};

// Finds a task that always wanted the CPU and yet got less than one of weaker nice.
std::optional<Finding> FindNiceInversion(const History& history, Time end);

}  // namespace plugsched
