// Enforces cgroups' quotas (cpu.max) for every plugin, as Linux's CFS bandwidth control does.
//
// A cgroup with a quota has one pool, which a timer refills in each period, and a balance on each
// CPU. Running is billed to the balance at ticks, before picks, and when a task stops. An empty
// balance draws from the pool. If the pool is empty too, the cgroup is throttled on that CPU until
// a refill. No timer marks the end of a balance, so a CPU overruns by up to a tick and keeps the
// debt.
//
// A plugin that has the hook cgroup_throttled holds its throttled tasks back itself. For any other
// plugin, the core parks each such task when it runs or is picked: the task is AWAY until the
// refill.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "framework/core/cgroup_table.h"
#include "framework/core/timer_queue.h"

namespace plugsched {

class Core;

// Every task that is passed to a Throttler must be under_quota.
class Throttler {
 public:
  explicit Throttler(Core& core);

  // ---- Cgroups ----

  // Fills the pool of a cgroup that has a `max`, and starts its first period.
  void StartQuota(Cgroup& cgroup);
  // Unthrottles the cgroup, and forgets its quota. The tasks beneath it must have been removed.
  void EndQuota(Cgroup& cgroup);
  // The plugin has called cgroup_occupied.
  void SetOccupied(Cgroup& cgroup, Cpu cpu, bool occupied);
  // Counts the throttles that have not ended yet, at the end of a run.
  void Finish(Cgroup& cgroup) const;

  // ---- Tasks ----

  // The task has become runnable under a quota. It may be running already, after a move.
  void Add(Task& task);
  // The opposite of Add. Returns whether the task was parked, in which case no class has it.
  bool Remove(Task& task);
  // The plugin has called task_queued.
  void SetQueuedOn(Task& task, Cpu cpu);
  // The task has lost its CPU at a pick, in which the plugin may have sent it to another CPU.
  void OnPreempted(Task& task) {
    if (!Parks(task)) ReviewWait(task);
  }

  // The task's class wants to run it on an empty CPU. If its quota does not allow that, this parks
  // the task or hands it back to the plugin, and returns false.
  bool Permit(Task& task, Cpu cpu);
  void OnRun(Task& task);
  void OnStop(Task& task);  // the task is still on its CPU

  // ---- The passage of time ----

  // Bills every CPU. Returns whether any CPU will need that at the next tick too.
  bool Tick();
  void Bill(Cpu cpu);
  void OnTimer(const Timer& timer);

  // Throttles each cgroup whose balance has run out in this instant, unless a refill has come
  // since.
  void ThrottleExhausted();

 private:
  bool Parks(const Task& task) const;
  void List(Task& task, Cpu cpu);
  void Unlist(Task& task);
  void ReviewWait(Task& task);
  void Park(Task& task, bool was_running);
  bool DrawFor(const Task& task, Cpu cpu);

  bool Draw(Cgroup& cgroup, Cpu cpu, Duration target);
  void DrawIfEmpty(Cgroup& cgroup, Cpu cpu);
  void ReturnSlack(Cgroup& cgroup, Cpu cpu);
  void Throttle(Cgroup& cgroup, Cpu cpu);
  void Unthrottle(Cgroup& cgroup, Cpu cpu);
  void StartThrottledTime(Cgroup& cgroup, Cpu cpu) const;
  void TellPlugin(Cgroup& cgroup, Cpu cpu, bool throttled);
  void ReviewTasksBeneath(Cgroup& cgroup, Cpu cpu);

  void StartPeriodTimer(Cgroup& cgroup);
  void Refill(Cgroup& cgroup);
  void Distribute(Cgroup& cgroup);

  Core& core_;
  CpuSet billed_cpus_;              // those that run a task under a quota
  std::vector<Time> billed_until_;  // for each of billed_cpus_
  std::deque<std::pair<Cgroup*, Cpu>> exhausted_;
};

}  // namespace plugsched
