// Computes when a wait for a device or for a periodic timer ends. The simulator and the live player
// both use it. For waits that another task ends, see sync_rules.h.
#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "framework/model/cursor.h"

namespace plugsched {

// The request queues of a workload's devices.
class Devices {
 public:
  // The machine must have every device that the workload uses.
  explicit Devices(const Workload& workload);

  // Queues a request, and returns when it will have been served.
  Time Submit(int device, Duration service, Time now);

 private:
  struct State {
    Device device;
    std::priority_queue<Time, std::vector<Time>, std::greater<>> busy_until;  // for each channel
  };

  std::vector<State> devices_;
};

// A task's progress through its program and through the periods of its timers.
struct Pace {
  Cursor cursor;
  Time started{};
  std::vector<std::pair<int, Time>> timers;  // its unshared timers, and when each was last due
  int64_t periods = 0;
  int64_t missed_periods = 0;
};

// A workload's periodic timers. A shared timer's state is here, and an unshared timer's is in Pace.
class PeriodicTimers {
 public:
  explicit PeriodicTimers(const Workload& workload)
      : timers_(workload.timers), shared_(timers_.size(), kNever) {}

  void Restart(Pace& pace, int timer, Time now) { LastDue(pace, timer) = now; }

  // Ends a period, counts it, and returns when the next period begins. If the task has overrun,
  // that time is `now` or earlier.
  Time Advance(Pace& pace, int timer, Duration period, Time now);

  // Call this at the end of a run. It counts the periods that a task has missed because it has not
  // yet reached its next period step.
  void CountOverdue(Pace& pace, Time now);

 private:
  // A timer that has not been used yet counts from the task's start.
  Time& LastDue(Pace& pace, int timer);

  const std::vector<PeriodicTimer>& timers_;
  std::vector<Time> shared_;
};

}  // namespace plugsched
