// Finds the workload files of a matrix, and gives them the short names by which its rows are known.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

// Each path is a file, a folder to search, or the name of a shipped workload or folder. Each file
// is given once. `warnings` gets a line for each file in a folder that is left out although it may
// be a workload.
absl::StatusOr<std::vector<std::filesystem::path>> WorkloadFiles(
    const std::vector<std::string>& paths, std::vector<std::string>& warnings);

// A file's own name is its stem. The files of a folder "hunted" are named after schedulers, so
// their names begin with that folder's, as in "hunted/cfs".
std::string OwnNameOf(const std::filesystem::path& file);

// If the file comes with plugsched, gives its path from "configs", which works in any installation.
std::optional<std::string> ShippedPathOf(const std::filesystem::path& file);

// A file's short name is its own name, unless another of the files has the same.
std::vector<std::string> ShortNames(const std::vector<std::filesystem::path>& files);

}  // namespace plugsched
