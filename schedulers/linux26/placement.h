// Chooses a task's CPU when it wakes, is forked or calls exec.
#pragma once

#include "schedulers/linux26/loads.h"

namespace plugsched::linux26 {

// Each choice starts from the task's home, which must be a CPU that it may use.
class Placement {
 public:
  Placement(const Domains& domains, const Loads& loads) : domains_(domains), loads_(loads) {}

  // There is no general search for an idle CPU: the task stays, follows its waker, or takes an idle
  // sibling of one of those two. A synchronous wake-up leaves the waker out of its CPU's load.
  Cpu AtWakeUp(const Task& task, Cpu waking_cpu, bool synchronous) const {
    const bool follows = waking_cpu != task.home && task.MayRunOn(waking_cpu) &&
                         FollowsWaker(task.home, waking_cpu, synchronous);
    const Cpu candidate = follows ? waking_cpu : task.home;
    return domains_.HasSiblings(candidate) ? PreferIdleSibling(task, candidate) : candidate;
  }

  Cpu AtFork(const Task& task) const { return Descend(task, /*forking=*/true); }
  Cpu AtExec(const Task& task) const { return Descend(task, /*forking=*/false); }

 private:
  bool FollowsWaker(Cpu home, Cpu waking_cpu, bool synchronous) const;
  Cpu PreferIdleSibling(const Task& task, Cpu candidate) const;
  Cpu Descend(const Task& task, bool forking) const;
  const Group* IdlerGroup(const Task& task, const Domain& domain) const;
  Cpu IdlestCpu(const Task& task, const Group& group) const;

  const Domains& domains_;
  const Loads& loads_;
};

}  // namespace plugsched::linux26
