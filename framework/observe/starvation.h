// Detects tasks that get too little CPU time: starvation, and nice inversion.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

// Compares each task's CPU time with what an equal split of the CPUs among all runnable tasks would
// have given it, so overload alone is not starvation. A throttled task is owed nothing. Like the
// other detectors, this one must see each event before the history does.
class StarvationDetector {
 public:
  explicit StarvationDetector(const History& history) : history_(history) {}

  void Advance(Duration time) {
    const int runnable = history_.running() + history_.waiting();
    const int cpus = history_.cpu_count();
    equal_share_ += runnable <= cpus ? time : time * cpus / runnable;
  }
  void OnCreated() { baselines_.emplace_back(); }
  void OnRunnable(TaskId id, Time now) {
    baselines_[IndexOf(id)] = {equal_share_, equal_share_, now, history_[id].run};
  }
  void OnPreempted(TaskId id) { baselines_[IndexOf(id)].share_at_wait = equal_share_; }
  static bool HasWaitedLong(const TaskHistory& task, Time now) {
    return now - task.since >= kLongWait;
  }
  bool WokeLongAgo(TaskId id, Time now) const {
    return now - baselines_[IndexOf(id)].woke_at >= kLongWait;
  }
  void OnDispatched(TaskId id, Time now) {
    if (HasWaitedLong(history_[id], now)) EndWait(id, now);
  }
  void OnBlockedOrExited(TaskId id, Time now) {
    if (WokeLongAgo(id, now)) EndRunnablePeriod(id, now);
  }
  void OnThrottled(TaskId id, Time now);
  void OnUnthrottled(TaskId id);
  std::optional<Finding> Finish(const RunResult& result);

 private:
  static constexpr Duration kLongWait = std::chrono::seconds(1);

  // The readings from which a task's current wait and runnable period are measured.
  struct Baseline {
    Duration share_at_wait{};  // equal_share_ when the task began to wait, or was throttled
    Duration share_at_wake{};  // equal_share_ when it woke, plus the growth while it was throttled
    Time woke_at{};
    Duration run_at_wake{};
  };

  void EndWait(TaskId id, Time now);
  void EndRunnablePeriod(TaskId id, Time now);
  void AddStarvedTask(TaskId id, Duration shortfall, Time from, Time until,
                      const std::string& symptom);

  std::string CauseText(const RunResult& result) const;

  const History& history_;
  Duration equal_share_{};  // the CPU time due so far to a task that was always runnable
  std::vector<Baseline> baselines_;
  std::set<TaskId> starved_;
  TaskId worst_ = TaskId::kNone;
  Duration worst_shortfall_{};
  std::vector<TaskId> worst_rivals_;
  Finding finding_;
};

// Finds a task that was always runnable, and yet got less CPU time than a task with a weaker nice.
std::optional<Finding> FindNiceInversion(const History& history, Time end);

}  // namespace plugsched
