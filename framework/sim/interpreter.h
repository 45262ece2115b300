// Executes the steps of a workload's tasks in the simulator.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "framework/core/core.h"
#include "framework/model/waits.h"
#include "framework/sim/population.h"
#include "framework/sim/processors.h"
#include "framework/sim/shaker.h"
#include "framework/sim/sync.h"

namespace plugsched {

// Advances the task on a CPU through its program, and refuses a loop that takes no time.
class Interpreter {
 public:
  Interpreter(const Workload& workload, Core& core, Processors& processors, Population& population,
              Sync& sync, Shaker shaker);

  // Call this when the burst of the task on `cpu` is over. The task executes steps until it starts
  // another burst, blocks or exits. It also stops when a step makes a pick due on its CPU, because
  // a task may be preempted by a task that it has just woken.
  void Continue(Cpu cpu);

  // The keys of the timers for timeouts are this plus a task's id.
  static constexpr uint64_t kFirstTimeoutKey = uint64_t{3} << 61;
  void OnTimeoutTimer(uint64_t key);

  void CountOverduePeriods();

  // An error once the workload has passed a limit.
  const absl::Status& status() const { return status_; }

 private:
  bool PerformOtherStep(Actor& actor, Cpu cpu);
  void Perform(Actor& actor, const Step& step);
  void Sleep(Actor& actor, Time due, ps_sleep_kind kind);
  void Request(Actor& actor, const Step& step, ps_sleep_kind kind);
  void Poll(Actor& actor, const Step& step);
  void WaitWithTimeout(Actor& actor, const Step& step);
  void SetTimeoutTimer(Actor& actor);
  void Fork(Actor& parent, int spec);
  void Exit(Actor& actor);
  void Kill(const Actor& killer, int spec);
  void Change(Actor& actor, const Step& step);
  void AwaitChildren(Actor& actor, int64_t fewer_than);
  void CountStep(const Actor& actor);
  void JudgeSteps(const Actor& actor);

  const Workload& workload_;
  Shaker shaker_;
  Core& core_;
  Processors& processors_;
  Population& population_;
  Sync& sync_;
  Devices devices_;
  PeriodicTimers timers_;
  int64_t steps_in_search_;  // how many steps a search of all CPUs counts as
  absl::Status status_;

  Time instant_{};
  int64_t steps_in_instant_ = 0;
};

}  // namespace plugsched
