// What selection.cc shares with metric.cc. Selection and the functions that make one are declared
// in metric.h, where programs expect them.
#pragma once

#include <string_view>
#include <vector>

#include "framework/model/result.h"

namespace plugsched {

// Whether the cgroup `path` is one of `cgroups`, or lies beneath one.
bool IsInAny(std::string_view path, const std::vector<const CgroupResult*>& cgroups);

}  // namespace plugsched
