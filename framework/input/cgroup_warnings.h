// Warns of cgroups that are valid, but probably not what the user meant. A cgroup needs no
// declaration, so a misspelt path silently makes a new one.
#pragma once

#include <string>
#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// A cgroup that only one of `relatives` gives a task is not reported as empty. They are the other
// workloads of the same file.
std::vector<std::string> CgroupWarnings(const Workload& workload,
                                        const std::vector<const Workload*>& relatives = {});

}  // namespace plugsched
