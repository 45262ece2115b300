#include "tools/plugsched/scheduler_source.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "framework/core/plugin.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/installation.h"
#include "framework/os/text_file.h"

namespace plugsched {
namespace {

absl::Status CheckIsBuiltIn(const std::string& name) {
  if (IsPluginFile(name) || name.ends_with(".so")) {
    return BadInput("--from takes the name of a built-in scheduler; the plugin file ", Quoted(name),
                    " holds no source to copy");
  }
  std::vector<std::string> names;
  for (const Plugin& plugin : BuiltInPlugins()) names.push_back(plugin.name());
  if (std::ranges::count(names, name) > 0) return absl::OkStatus();
  return BadInput(Unknown("built-in scheduler", name, names));
}

// In a build folder the files are those of the checkout, where an editor may have left others.
bool IsShipped(const std::filesystem::path& file) {
  const std::filesystem::path ending = file.extension();
  return !file.filename().string().starts_with('.') &&
         (ending == ".cc" || ending == ".c" || ending == ".h" || ending == ".md");
}

// For `#include "schedulers/fair/task.h"`, the folder is "schedulers/fair".
std::vector<std::string> IncludedFolders(const std::string& text) {
  std::vector<std::string> folders;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "#include \"") && absl::StartsWith(line, "schedulers/")) {
      folders.emplace_back(line.substr(0, line.substr(0, line.find('"')).rfind('/')));
    }
  }
  return folders;
}

absl::StatusOr<FileTexts> ReadSourceFolder(const std::string& folder) {
  const std::string prefix = InstallPrefix();
  if (prefix.empty()) {
    return BadInput("cannot find the schedulers' source, since this program has no folder ",
                    "share/plugsched beside it or above it; install plugsched");
  }
  const auto path = std::filesystem::path(prefix) / "share/plugsched" / folder;
  FileTexts files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!IsShipped(entry->path())) continue;
    const std::string file = absl::StrCat(folder, "/", entry->path().filename().string());
    PS_ASSIGN_OR_RETURN(files[file], ReadTextFile(entry->path()));
  }
  if (error || files.empty()) {
    return At({path}, BadInput("cannot read the scheduler's source: ",
                               error ? error.message() : "the folder holds none"));
  }
  return files;
}

}  // namespace

absl::StatusOr<FileTexts> SourceOfScheduler(const std::string& name) {
  PS_RETURN_IF_ERROR(CheckIsBuiltIn(name));
  FileTexts source;
  std::vector<std::string> folders{"schedulers/" + name};
  for (size_t i = 0; i < folders.size(); ++i) {
    PS_ASSIGN_OR_RETURN(FileTexts files, ReadSourceFolder(folders[i]));
    for (const auto& [path, text] : files) {
      for (const std::string& folder : IncludedFolders(text)) {
        if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
      }
    }
    source.merge(files);
  }
  return source;
}

}  // namespace plugsched
