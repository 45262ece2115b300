// Finds the group in which the kernel schedules a thread, and that group's settings, from /proc and
// the cgroup file systems of version 1 or 2. An autogroup is described as a cgroup.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/cgroup.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

class CgroupFiles {
 public:
  // `root` is put before every path that is read, so that a test can supply the files.
  explicit CgroupFiles(std::string root = "");

  // Returns the group's path, or an empty string if the files do not show it.
  std::string GroupOf(Tid thread);

  // The groups that GroupOf has returned and their ancestors, as they were when first seen.
  std::vector<CgroupSpec> Groups() const;

  // How many of the cgroups have other settings now.
  int64_t CountChanged() const;

 private:
  // Where the hierarchy that has the CPU controller is mounted.
  struct Mount {
    std::string top;  // the cgroup that the folder shows
    std::string folder;
    bool version1 = false;
  };

  std::optional<CgroupSpec> ReadSettings(const std::string& path) const;
  std::string SchedulingGroup(const std::string& path);
  std::string AutogroupOf(Tid thread);

  std::string root_;
  std::optional<Mount> mount_;
  bool autogroups_ = false;
  bool in_namespace_ = false;  // the cgroup that we see as "/" is not the machine's root
  std::map<std::string, std::optional<CgroupSpec>> cgroups_;  // by their paths in /proc
  std::map<std::string, int> autogroup_nices_;
};

}  // namespace plugsched
