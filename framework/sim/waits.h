// When the waits end that no other task ends: requests to devices, and periodic timers.
#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "framework/sim/actor.h"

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

class PeriodicTimers {
 public:
  explicit PeriodicTimers(const Workload& workload)
      : timers_(workload.timers), shared_(timers_.size(), kNever) {}

  void Restart(Actor& actor, int timer, Time now) { LastDue(actor, timer) = now; }

  // Ends a period, counts it, and returns when the next begins; that is not after `now` if the task
  // has overrun.
  Time Advance(Actor& actor, int timer, Duration period, Time now);

  // At the end of a run: counts the periods that a task has missed without yet getting to say so.
  void CountOverdue(Actor& actor, Time now);

 private:
  // Until its first use, that is the task's start.
  Time& LastDue(Actor& actor, int timer);

  const std::vector<PeriodicTimer>& timers_;
  std::vector<Time> shared_;
};

}  // namespace plugsched
