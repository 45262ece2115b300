// Finds deadlocked tasks, and writes the findings for a deadlock or a stall: which tasks wait, and
// for what.
#pragma once

#include <string>
#include <vector>

#include "framework/core/core.h"
#include "framework/sim/actor.h"
#include "framework/sim/sync.h"

namespace plugsched {

// `headline` opens the message, which goes on to say what the first few of `actors` wait for.
Finding DescribeBlockedTasks(std::string kind, const std::string& headline,
                             const std::vector<const Actor*>& actors, const Workload& workload,
                             const Core& core, const Sync& sync);

// Returns the tasks that, at the end of a run, are blocked and could be woken only by each other.
// Other tasks may still be running.
std::vector<const Actor*> StuckForGood(const Population& population, const Workload& workload,
                                       const Sync& sync);

}  // namespace plugsched
