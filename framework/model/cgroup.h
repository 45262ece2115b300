// The settings of control groups (cgroups), and the paths that name them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

inline constexpr std::string_view kRootCgroup = "/";
inline constexpr int kMaxCgroups = 1000;  // not counting the root
inline constexpr int kMaxCgroupDepth = 16;
inline constexpr int kDefaultCgroupWeight = 100;
inline constexpr int kMaxCgroupWeight = 10'000;

// An amount of CPU time for each period, as in cpu.max.
struct Bandwidth {
  Duration quota{};
  Duration period{};

  std::string Text() const;  // "50ms / 100ms"
  bool operator==(const Bandwidth&) const = default;
};

// The settings of one cgroup, under the names of cgroup v2's files.
struct CgroupSpec {
  std::string path;  // "/web/api", with no slash at the end
  int weight = kDefaultCgroupWeight;
  bool idle = false;
  std::optional<Bandwidth> max;
  Duration burst{};       // at most the quota
  std::vector<Cpu> cpus;  // if empty, the parent's
  int line = 0;
  int cpus_line = 0;

  // The weight on the scale where a task at nice 0 has 1024.
  int Shares() const;
};

// `path` must not be the root.
std::string_view ParentOfCgroup(std::string_view path);

// Whether the cgroup `path` is `ancestor` itself, or lies beneath it.
bool IsInCgroup(std::string_view path, std::string_view ancestor);

// Orders paths as a tree is listed: a cgroup, all that lies beneath it, and then its next sibling.
bool PrecedesInTree(std::string_view left, std::string_view right);

}  // namespace plugsched
