// Finds the tasks that a what-if means when its subject is a cgroup.
#pragma once

#include <set>
#include <string>

#include "framework/model/workload.h"

namespace plugsched {

// Fills in TaskSpec::in_cgroup for each of `paths`. A what-if holds from a task's start, so a task
// counts if it can ever be in the cgroup or beneath it, after the moves that the workload's
// what-ifs make. Warns of tasks that can also be elsewhere.
void FindCgroupMembers(const std::set<std::string>& paths, Workload& workload);

}  // namespace plugsched
