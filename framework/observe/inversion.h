// Detects priority inversion: a task waits for a lock that a less important task holds, while a
// third task, also less important than the waiter, keeps the holder off the CPU. It is also an
// inversion if the holder is throttled by a limit that does not apply to the waiter.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

// Measures how long each lock's holder waits for a CPU, and reports the worst inversion.
class InversionDetector {
 public:
  explicit InversionDetector(const History& history) : history_(history) {}

  void OnLockAwaited(const Event& event, std::string_view name);
  void OnLockPassed(const Event& event);
  // Call this after the history has applied a change of nice, policy or cgroup.
  void OnChanged(TaskId id);
  std::optional<Finding> Finish(Time end);

 private:
  // What decides whether one task outranks another: its rank, its nice and its cgroup.
  using Standing = std::tuple<int, int, ps_cgroup_id>;

  struct Waiter {
    Time since{};
    Duration stalled_before{};
    Duration throttled_before{};
    Standing standing;
  };

  struct Lock {
    std::string name;
    TaskId holder = TaskId::kNone;
    Duration holder_wait_before{};
    Duration stalled{};  // how long its holders waited for a CPU while the lock had waiters
    TaskId last_to_stall = TaskId::kNone;
    std::map<TaskId, Waiter> waiters;
    std::map<Standing, std::set<TaskId>> by_standing;  // the same waiters
    // These three are like those above, but for the time in which its holders were throttled.
    Duration holder_throttled_before{};
    Duration throttled{};
    TaskId last_throttled = TaskId::kNone;
  };

  void Classify(Lock& lock, TaskId id) const;
  static void Unclassify(Lock& lock, TaskId id);
  void SetHolder(int64_t number, TaskId holder, Time now);
  const TaskHistory& MostImportantDelayedBy(TaskId id) const;
  void CheckWait(const Lock& lock, TaskId id, const Waiter& waiter, Time now);
  bool CheckRivals(const Lock& lock, TaskId id, const Waiter& waiter, Time now);
  bool CheckThrottle(const Lock& lock, TaskId id, const Waiter& waiter, Time now);
  std::string WaitText(const Lock& lock, TaskId id, Duration length, TaskId holder) const;

  const History& history_;
  std::map<int64_t, Lock> locks_;
  std::set<std::pair<TaskId, int64_t>> held_;  // each lock's last known holder, and its number
  std::map<TaskId, int64_t> awaited_;
  int64_t count_ = 0;
  Duration worst_{};
  Finding finding_;
};

}  // namespace plugsched
