// Changes the settings of any workload's cgroups, and its real-time limit, from outside its file.
// Parameters such as /web.max=80ms and what-ifs such as '/web: max 80ms' both do that.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "framework/model/workload.h"

namespace plugsched {

// Whether the name is realtime_limit or deadline_hrtick.
bool IsSystemSetting(const std::string& name);

// Whether the name is that of a system setting, or has the form "/path.setting". Every workload has
// these parameters without declaring them.
bool IsBuiltInParam(const std::string& name);

// The path in a name such as "/web.max", or an empty string if the name has none.
std::string CgroupOfParam(const std::string& name);

// Sets a built-in parameter. A cgroup is declared if need be. The caller checks the burst against
// the quota afterwards, because another change may follow.
absl::Status SetBuiltInParam(const Setting& param, Workload& workload);

// Sets these built-in parameters in the workload, and adds them to its list of parameters.
absl::Status OverrideBuiltInParams(std::vector<Setting> params, Workload& workload);

// The cgroups that tasks, steps and what-ifs name, but not their parents.
std::vector<std::string> UsedCgroups(const Workload& workload);

// Returns an error that suggests other paths, unless one of `uses` lies in the cgroup `path`.
absl::Status CheckCgroupIsUsed(const std::string& path, const std::vector<std::string>& uses);

}  // namespace plugsched
