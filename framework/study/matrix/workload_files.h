// Finds the workload files of a matrix, and gives them the short names by which its rows are known.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

// Each path is a file, a folder to search, or the name of a shipped workload or folder. Each file
// is given once.
absl::StatusOr<std::vector<std::filesystem::path>> WorkloadFiles(
    const std::vector<std::string>& paths);

// A file's short name is its stem, unless another of the files has the same stem.
std::vector<std::string> ShortNames(const std::vector<std::filesystem::path>& files);

}  // namespace plugsched
