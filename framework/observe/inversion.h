// Detects priority inversion: a task waits for a lock that a less important task holds, while a
// third task, also less important than the waiter, keeps the holder off the CPU. It is also an
// inversion if the holder is throttled by a limit that does not apply to the waiter.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

// Measures how long each lock's holder waits for a CPU, and reports the worst inversion.
class InversionDetector {
 public:
  explicit InversionDetector(const History& history) : history_(history) {}

  void OnLockAwaited(const Event& event, std::string_view name);
  void OnLockPassed(const Event& event);
  std::optional<Finding> Finish(Time end);

 private:
  struct Waiter {
    Time since{};
    Duration stalled_before{};
    Duration throttled_before{};
  };

  struct Lock {
    std::string name;
    TaskId holder = TaskId::kNone;
    Duration holder_wait_before{};
    Duration stalled{};  // how long its holders waited for a CPU while the lock had waiters
    TaskId last_to_stall = TaskId::kNone;
    std::map<TaskId, Waiter> waiters;
    // These three are like those above, but for the time in which its holders were throttled.
    Duration holder_throttled_before{};
    Duration throttled{};
    TaskId last_throttled = TaskId::kNone;
  };

  void Update(Lock& lock, TaskId holder, Time now) const;
  void CheckWait(const Lock& lock, TaskId id, const Waiter& waiter, Time now);
  bool CheckRivals(const Lock& lock, TaskId id, const Waiter& waiter, Time now);
  bool CheckThrottle(const Lock& lock, TaskId id, const Waiter& waiter, Time now);
  std::string WaitText(const Lock& lock, TaskId id, Duration length, TaskId holder) const;

  const History& history_;
  std::map<int64_t, Lock> locks_;
  int64_t count_ = 0;
  Duration worst_{};
  Finding finding_;
};

}  // namespace plugsched
