#include "framework/input/setting_overrides.h"

#include <algorithm>
#include <set>

#include "framework/input/cgroup_values.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"

namespace plugsched {

bool IsSystemSetting(const std::string& name) {
  return name == "realtime_limit" || name == "deadline_hrtick";
}

bool IsBuiltInParam(const std::string& name) {
  return IsSystemSetting(name) || !CgroupOfParam(name).empty();
}

std::string CgroupOfParam(const std::string& name) {
  const size_t dot = name.find_last_of("./");
  if (!name.starts_with('/') || name[dot] != '.') return "";
  return ParseCgroupPath(name.substr(0, dot)).value_or(name.substr(0, dot));
}

absl::Status SetBuiltInParam(const Setting& param, Workload& workload) {
  if (param.name == "realtime_limit") {
    PS_ASSIGN_OR_RETURN(workload.realtime_limit, ParseRealtimeLimit(param.value));
    return absl::OkStatus();
  }
  if (param.name == "deadline_hrtick") {
    PS_ASSIGN_OR_RETURN(workload.deadline_hrtick, ParseSwitch(param.value));
    return absl::OkStatus();
  }
  PS_ASSIGN_OR_RETURN(const std::string path, ParseCgroupPath(CgroupOfParam(param.name)));
  if (path == kRootCgroup) return BadInput("the root cgroup \"/\" has no settings");
  auto cgroup = std::ranges::find(workload.cgroups, path, &CgroupSpec::path);
  if (cgroup == workload.cgroups.end()) cgroup = workload.cgroups.insert(cgroup, {.path = path});
  return SetCgroupSetting(param.name.substr(param.name.rfind('.') + 1), param.value, *cgroup);
}

absl::Status OverrideBuiltInParams(std::vector<Setting> params, Workload& workload) {
  workload.params.insert(workload.params.end(), params.begin(), params.end());
  // Lifting a limit drops the burst, so a sweep of bursts can include a run without a limit.
  std::ranges::stable_partition(
      params, [](const Setting& param) { return param.name.ends_with(".burst"); });
  for (const Setting& param : params) {
    if (const absl::Status set = SetBuiltInParam(param, workload); !set.ok())
      return BadInput(Printable(param.name), ": ", set.message());
  }
  return absl::OkStatus();
}

std::vector<std::string> UsedCgroups(const Workload& workload) {
  std::vector<std::string> paths;
  for (const CgroupUse& use : CgroupUses(workload)) paths.push_back(use.path);
  return paths;
}

absl::Status CheckCgroupIsUsed(const std::string& path, const std::vector<std::string>& uses) {
  std::set<std::string> used{std::string(kRootCgroup)};
  for (const std::string& use : uses) AddWithAncestors(use, used);
  if (used.contains(path)) return absl::OkStatus();
  used.erase(std::string(kRootCgroup));
  if (const auto nearest = Nearest(path, {used.begin(), used.end()})) {
    return BadInput("no task is in the cgroup ", Quoted(path), "; did you mean ", Quoted(*nearest),
                    "?");
  }
  return BadInput("no task is in the cgroup ", Quoted(path),
                  "; a what-if can put some there, as in 'TASKS: cgroup ", Printable(path),
                  "; weight 10'");
}

}  // namespace plugsched
