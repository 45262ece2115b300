#include "framework/study/matrix/workload_files.h"

#include <set>

#include "framework/input/shipped.h"
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

namespace fs = std::filesystem;

// Machines and saved results may lie among the workloads, and are passed over.
absl::Status AddFolder(const fs::path& folder, std::vector<fs::path>& files) {
  std::set<fs::path> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string extension = Lowercase(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == ".toml" || extension == ".json") && !HoldsNoWorkload(entry->path())) {
      found.insert(entry->path());
    }
  }
  if (error) return At({folder}, BadInput("cannot read it: ", error.message()));
  if (found.empty()) return At({folder}, BadInput("there is no .toml or .json workload in it"));
  files.insert(files.end(), found.begin(), found.end());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> WorkloadFiles(const std::vector<std::string>& paths) {
  std::error_code ignored;
  std::vector<fs::path> files;
  for (const std::string& name : paths) {
    PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name, true));
    if (fs::is_directory(path, ignored)) {
      PS_RETURN_IF_ERROR(AddFolder(path, files));
    } else {
      files.emplace_back(path);
    }
  }
  std::set<fs::path> seen;
  std::erase_if(files, [&](const fs::path& file) {
    return !seen.insert(fs::absolute(file, ignored).lexically_normal()).second;
  });
  return files;
}

std::vector<std::string> ShortNames(const std::vector<fs::path>& files) {
  std::multiset<fs::path> stems;
  for (const fs::path& file : files) stems.insert(file.stem());
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const fs::path& file : files)
    names.push_back(stems.count(file.stem()) == 1 ? file.stem() : file.lexically_normal());
  return names;
}

}  // namespace plugsched
