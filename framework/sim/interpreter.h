// Carries out the steps of whichever task is on a CPU.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "framework/core/core.h"
#include "framework/model/waits.h"
#include "framework/sim/population.h"
#include "framework/sim/processors.h"
#include "framework/sim/sync.h"

namespace plugsched {

class Interpreter {
 public:
  Interpreter(const Workload& workload, Core& core, Processors& processors, Population& population,
              Sync& sync, double shake);

  // The task's burst is over. It takes steps until it has another burst, blocks or exits, or has
  // given a reason to pick on its CPU: a task that wakes a better one may be preempted there.
  void Continue(Cpu cpu);

  void CountOverduePeriods();

  // Not ok once the workload has passed a limit.
  const absl::Status& status() const { return status_; }

 private:
  void Perform(Actor& actor, const Step& step);
  void PerformRarer(Actor& actor, const Step& step);
  Duration Shaken(Duration work, const Actor& actor) const;
  void Sleep(Actor& actor, Time due, ps_sleep_kind kind);
  void Request(Actor& actor, const Step& step, ps_sleep_kind kind);
  void Take(Actor& actor, const Step& step);
  void Kill(const Actor& killer, int spec);
  void Change(Actor& actor, const Step& step);
  void AwaitChildren(Actor& actor, int64_t fewer_than);
  void CountStep(const Actor& actor);
  void JudgeSteps(const Actor& actor);

  const Workload& workload_;
  double shake_;  // see SimOptions
  Core& core_;
  Processors& processors_;
  Population& population_;
  Sync& sync_;
  Devices devices_;
  PeriodicTimers timers_;
  int64_t steps_in_search_;  // of all CPUs
  absl::Status status_;

  Time instant_{};
  int64_t steps_in_instant_ = 0;
};

}  // namespace plugsched
