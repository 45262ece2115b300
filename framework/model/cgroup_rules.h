// What makes cgroups, deadline reservations and the real-time limit valid. The core assumes that
// they are, so the readers and the simulator's preflight check them here.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "framework/model/workload.h"

namespace plugsched {

inline constexpr size_t kMaxCgroupPathBytes = 1024;
// This is more than the largest machine can use in the longest period.
inline constexpr Duration kMaxQuota = std::chrono::hours(2);
inline constexpr Duration kDefaultQuotaPeriod = std::chrono::milliseconds(100);

// A valid path is "/", or names that each follow one slash, as in "/web/api".
absl::Status CheckCgroupPath(std::string_view path);

absl::Status CheckCpuMax(Bandwidth max);
absl::Status CheckBurst(const CgroupSpec& cgroup);
absl::Status CheckReservation(const Reservation& reservation);
absl::Status CheckRealtimeLimit(Bandwidth limit);

// Checks all of the above in a workload, that no cgroup is declared twice, and that there are not
// too many. The errors have a file and line.
absl::Status CheckCgroupsAndLimits(const Workload& workload);

// Adds a cgroup and its ancestors, up to the root, to a set that was filled in the same way.
void AddWithAncestors(std::string_view path, std::set<std::string>& paths);

// A place where a task, a step or a what-if names a cgroup to be in.
struct CgroupUse {
  std::string path;
  int line = 0;
};

std::vector<CgroupUse> CgroupUses(const Workload& workload);

}  // namespace plugsched
