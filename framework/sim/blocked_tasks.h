// The findings for a run that has come to a standstill: who waits, and for what.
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

// At the end of a run: the blocked tasks that only each other could wake, however busy the rest
// are.
std::vector<const Actor*> StuckForGood(const Population& population, const Workload& workload,
                                       const Sync& sync);

}  // namespace plugsched
