// plugsched new
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_replace.h"
#include "framework/core/plugin.h"
#include "framework/model/status.h"
#include "framework/os/installation.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/signals.h"
#include "tools/plugsched/templates.h"

namespace plugsched {
namespace {

namespace fs = std::filesystem;

absl::Status CheckName(const std::string& name) {
  if (!IsValidPluginName(name) || name.starts_with('-')) {
    return BadInput(Quoted(name),
                    " cannot be a scheduler's name; use letters, digits, '_' and '-'");
  }
  if (std::ranges::count(BuiltInPlugins(), name, &Plugin::name) > 0) {
    return BadInput(name, " is the name of a built-in scheduler; choose another");
  }
  return absl::OkStatus();
}

absl::Status WriteProject(const fs::path& folder, const std::string& name,
                          const std::string& ending) {
  const std::string prefix =
      absl::StrReplaceAll(InstallPrefix(), {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}});
  for (const std::string& file : {std::string("CMakeLists.txt"), std::string("README.md"),
                                  "my_scheduler" + ending, std::string("my_scheduler_test.cc")}) {
    const std::string text = absl::StrReplaceAll(std::string(TemplateFile(file)),
                                                 {{"my_scheduler.SOURCE", name + ending},
                                                  {"my_scheduler", name},
                                                  {"@LANGUAGE@", ending == ".c" ? "C" : "CXX"},
                                                  {"@HEADERS@", ending == ".c" ? "abi" : "sdk"},
                                                  {"@PREFIX@", prefix}});
    PS_RETURN_IF_ERROR(
        WriteFile(folder / absl::StrReplaceAll(file, {{"my_scheduler", name}}), text));
  }
  return absl::OkStatus();
}

absl::StatusOr<Exit> NewProject(const CommandLine& command_line) {
  if (command_line.files().size() != 1 || !command_line.tunables().empty() ||
      command_line.Has("cpusched")) {
    return BadInput("new takes one name, as in plugsched new mine");
  }
  const fs::path given = fs::path(command_line.files().front()).lexically_normal();
  const fs::path folder = given.has_filename() ? given : given.parent_path();
  const std::string name = folder.filename();
  PS_RETURN_IF_ERROR(CheckName(name));
  const std::string language = Lowercase(command_line.Last("lang").value_or("c++"));
  if (language != "c" && language != "c++" && language != "cpp") {
    return BadInput(Unknown("language", language, {"c++", "c"}));
  }
  std::error_code error;
  if (fs::exists(folder, error) &&
      !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    return At({folder}, BadInput("this exists already; nothing was written"));
  }

  // The project appears whole or not at all.
  const Uninterrupted until_renamed_or_removed;
  const fs::path draft = folder.parent_path() / absl::StrCat(".plugsched-new-", getpid());
  absl::Status status;
  if (fs::create_directory(draft, error))
    status = WriteProject(draft, name, language == "c" ? ".c" : ".cc");
  if (status.ok() && !error) fs::rename(draft, folder, error);
  if (error) status = BadInput("cannot write ", Printable(folder.string()), ": ", error.message());
  fs::remove_all(draft, error);
  if (!status.ok())
    return BadInput(absl::StrReplaceAll(status.message(), {{draft.filename().string(), name}}));

  PS_RETURN_IF_ERROR(Output().Write(absl::StrCat(
      "Wrote ", Printable(folder.string()), ". To build and try it:\n\n  cd ", ShellWord(folder),
      "\n  cmake -B build && cmake --build build\n  plugsched check cpusched=build/", name,
      ".so\n  plugsched compare desktop cpusched=build/", name, ".so,cfs\n")));
  return Exit::kDone;
}

}  // namespace

Verb NewVerb() {
  return {.name = "new",
          .summary = "start a scheduler of your own",
          .arguments = "NAME [--lang c]",
          .description =
              "Writes a CMake project in the new folder NAME, with a working, commented scheduler "
              "and a test.",
          .examples = {"mine", "plain --lang c"},
          .options = {{"lang", "NAME", "c++ (the default), or c"}},
          .run = NewProject};
}

}  // namespace plugsched
