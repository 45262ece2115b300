// Finds the workloads and machines that ship with plugsched by their names.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

// Returns `path` itself if it exists; a folder counts only if `may_be_folder` is set or nothing
// shipped matches. Otherwise returns the shipped file or folder that `path` names, as in "desktop",
// "desktop.toml", "workloads/desktop" or "configs/workloads/desktop.toml".
absl::StatusOr<std::string> FindFile(const std::string& path, bool may_be_folder = false);

// The short names of the shipped files, such as "desktop".
std::vector<std::string> ShippedNames();

}  // namespace plugsched
