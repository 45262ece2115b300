// Warns of cgroups that are valid, but probably not what the user meant. A cgroup needs no
// declaration, so a misspelt path silently makes a new one.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// Adds the cgroups that get a task, and their ancestors.
void AddOccupiedCgroups(const Workload& workload, std::set<std::string>& occupied);

// `occupied` holds the cgroups that get a task in another variant, and so are not reported as
// empty.
std::vector<std::string> CgroupWarnings(const Workload& workload,
                                        std::set<std::string> occupied = {});

// Takes back the warnings, here and in the variants, that `path` or an ancestor never gets a task.
void WithdrawWarningsOfEmptiness(const std::string& path, Workload& workload);

}  // namespace plugsched
