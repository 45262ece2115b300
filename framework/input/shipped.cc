#include "framework/input/shipped.h"

#include <filesystem>
#include <set>

#include "framework/model/text.h"
#include "framework/os/installation.h"

namespace plugsched {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> ShippedPaths() {
  std::set<fs::path> paths;
  std::error_code error;
  const fs::path folder = ShippedConfigsFolder();
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.insert({folder, entry->path()});
  }
  return paths;
}

}  // namespace

absl::StatusOr<std::string> FindFile(const std::string& path, bool may_be_folder) {
  std::error_code error;
  const bool exists = path == "-" || fs::exists(path, error) || error;
  if (exists && (may_be_folder || !fs::is_directory(path, error))) return path;
  const size_t prefix_length = fs::path(ShippedConfigsFolder()).parent_path().string().size();
  for (const fs::path& shipped : ShippedPaths()) {
    const std::string relative = shipped.string().substr(prefix_length);
    if (relative.ends_with("/" + path) || relative.ends_with("/" + path + ".toml")) return shipped;
  }
  if (exists) return path;
  const auto nearest = Nearest(fs::path(path).stem().string(), ShippedNames());
  return At({path},
            BadInput("cannot read it: no such file",
                     nearest ? "; did you mean the shipped " + Quoted(*nearest) + "?" : ""));
}

std::vector<std::string> ShippedNames() {
  std::vector<std::string> names;
  for (const fs::path& path : ShippedPaths()) {
    if (path.extension() == ".toml") names.push_back(path.stem());
  }
  return names;
}

}  // namespace plugsched
