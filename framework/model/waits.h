// When the waits end that no other task ends: requests to devices, and periodic timers.
#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "framework/model/cursor.h"

namespace plugsched {

class Devices {
 public:
  // The machine has every device that the workload uses.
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

// A task's place in its program, and against its timers.
struct Pace {
  Cursor cursor;
  Time started{};
  std::vector<std::pair<int, Time>> timers;  // those of its own in use, and when each was last due
  int64_t periods = 0;
  int64_t missed_periods = 0;
};

class PeriodicTimers {
 public:
  explicit PeriodicTimers(const Workload& workload)
      : timers_(workload.timers), shared_(timers_.size(), kNever) {}

  void Restart(Pace& pace, int timer, Time now) { LastDue(pace, timer) = now; }

  // Ends a period, counts it, and returns when the next begins; that is not after `now` if the task
  // has overrun.
  Time Advance(Pace& pace, int timer, Duration period, Time now);

  // At the end of a run: counts the periods that a task has missed without yet getting to say so.
  void CountOverdue(Pace& pace, Time now);

 private:
  // Until its first use, that is the task's start.
  Time& LastDue(Pace& pace, int timer);

  const std::vector<PeriodicTimer>& timers_;
  std::vector<Time> shared_;
};

}  // namespace plugsched
