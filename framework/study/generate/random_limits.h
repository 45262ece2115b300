// Adds cgroups, deadline tasks and a real-time limit to a random workload.
#pragma once

#include "framework/model/workload.h"
#include "framework/study/generate/dice.h"

namespace plugsched {

// Adds any of the three, or none. The workload stays valid under every plugin: each request for
// CPUs overlaps the task's cgroup, and deadline tasks fit beside the fair servers. The workload
// must have no loops, and `inheriting_mutex` is the index of a mutex whose waiters lend their
// priority.
void AddRandomLimits(Workload& workload, int inheriting_mutex, Dice dice);

}  // namespace plugsched
