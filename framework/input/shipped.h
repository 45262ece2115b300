// The shipped workloads and machines, by name.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

// `path` itself if it exists. Otherwise the shipped file or folder that it names, as "desktop",
// "desktop.toml", "workloads/desktop" or "configs/workloads/desktop.toml".
absl::StatusOr<std::string> FindFile(const std::string& path);

// Their short names.
std::vector<std::string> ShippedNames();

}  // namespace plugsched
