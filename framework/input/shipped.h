// The shipped workloads and machines, by name.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

// `path` itself if it exists, and is no folder where a file is wanted. Otherwise the shipped file
// or folder that it names, as "desktop", "desktop.toml", "workloads/desktop" or
// "configs/workloads/desktop.toml".
absl::StatusOr<std::string> FindFile(const std::string& path, bool may_be_folder = false);

// Their short names.
std::vector<std::string> ShippedNames();

}  // namespace plugsched
