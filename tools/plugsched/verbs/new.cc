// plugsched new
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/core/plugin.h"
#include "framework/model/status.h"
#include "framework/os/installation.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/scheduler_source.h"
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

// What the placeholders in the templates stand for.
struct Project {
  std::string name;
  bool in_c = false;
  std::string languages = in_c ? "C" : "CXX";
  std::string original;
  std::vector<std::string> copied_sources;

  std::string MainFile() const { return name + (in_c ? ".c" : ".cc"); }

  std::string Fill(std::string_view template_name) const {
    const std::string prefix =
        absl::StrReplaceAll(InstallPrefix(), {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}});
    return absl::StrReplaceAll(std::string(TemplateFile(template_name)),
                               {{"my_scheduler.SOURCE", MainFile()},
                                {"my_scheduler", name},
                                {"@LANGUAGE@", languages},
                                {"@HEADERS@", in_c ? "abi" : "sdk"},
                                {"@PREFIX@", prefix},
                                {"@ORIGINAL@", original},
                                {"@SOURCES@", absl::StrJoin(copied_sources, "\n  ")}});
  }
};

FileTexts StarterFiles(const Project& project) {
  return {{"CMakeLists.txt", project.Fill("CMakeLists.txt")},
          {"README.md", project.Fill("README.md")},
          {project.MainFile(), project.Fill(project.in_c ? "my_scheduler.c" : "my_scheduler.cc")},
          {project.name + "_test.cc", project.Fill("my_scheduler_test.cc")}};
}

// The original's files are copied unchanged, so that a diff against them shows only the user's
// work.
absl::StatusOr<FileTexts> VariantFiles(Project project) {
  if (project.in_c) {
    return BadInput("--from copies a scheduler in the language that it is written in; ",
                    "leave out --lang c");
  }
  PS_ASSIGN_OR_RETURN(FileTexts files, SourceOfScheduler(project.original));
  for (const auto& [path, text] : files) {
    if (path.ends_with(".cc") || path.ends_with(".c")) project.copied_sources.push_back(path);
    if (path.ends_with(".c")) project.languages = "C CXX";
  }
  files["schedulers/LICENSE"] = TemplateFile("LICENSE");
  files["CMakeLists.txt"] = project.Fill("CMakeLists.txt") + project.Fill("variant.cmake");
  files["README.md"] = project.Fill("variant.md");
  files[project.MainFile()] = project.Fill("variant.cc");
  files[project.name + "_test.cc"] = project.Fill("variant_test.cc");
  return files;
}

absl::Status WriteProject(const fs::path& folder, const FileTexts& files) {
  std::error_code error;
  if (fs::exists(folder, error) &&
      !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    return At({folder}, BadInput("this exists already; nothing was written"));
  }

  // The project appears whole or not at all.
  const Uninterrupted until_renamed_or_removed;
  const fs::path draft = folder.parent_path() / absl::StrCat(".plugsched-new-", getpid());
  absl::Status status;
  fs::create_directory(draft, error);
  for (const auto& [path, text] : files) {
    if (!error) fs::create_directories((draft / path).parent_path(), error);
    if (!error && status.ok()) status = WriteFile(draft / path, text);
  }
  if (status.ok() && !error) fs::rename(draft, folder, error);
  if (error) status = BadInput("cannot write ", Printable(folder.string()), ": ", error.message());
  fs::remove_all(draft, error);
  if (status.ok()) return status;
  return BadInput(absl::StrReplaceAll(status.message(),
                                      {{draft.filename().string(), folder.filename().string()}}));
}

absl::StatusOr<Exit> NewProject(const CommandLine& command_line) {
  if (command_line.files().size() != 1 || !command_line.tunables().empty() ||
      command_line.Has("cpusched")) {
    return BadInput(
        "new takes one name, as in plugsched new mine, or plugsched new mine --from eevdf");
  }
  const fs::path given = fs::path(command_line.files().front()).lexically_normal();
  const fs::path folder = given.has_filename() ? given : given.parent_path();
  const std::string name = folder.filename();
  PS_RETURN_IF_ERROR(CheckName(name));
  const std::string language = Lowercase(command_line.Last("lang").value_or("c++"));
  if (language != "c" && language != "c++" && language != "cpp") {
    return BadInput(Unknown("language", language, {"c++", "c"}));
  }
  const std::optional<std::string> original = command_line.Last("from");
  const Project project{.name = name, .in_c = language == "c", .original = original.value_or("")};
  PS_ASSIGN_OR_RETURN(const FileTexts files,
                      original ? VariantFiles(project) : StarterFiles(project));
  PS_RETURN_IF_ERROR(WriteProject(folder, files));

  PS_RETURN_IF_ERROR(Output().Write(absl::StrCat(
      "Wrote ", Printable(folder.string()), ". To build and try it:\n\n  cd ", ShellWord(folder),
      "\n  cmake -B build && cmake --build build\n  plugsched check cpusched=build/", name,
      ".so\n  plugsched compare desktop cpusched=build/", name, ".so,", original.value_or("cfs"),
      "\n", original ? "\nThe policy to change is in schedulers/" + *original + ".\n" : "")));
  return Exit::kDone;
}

}  // namespace

Verb NewVerb() {
  return {.name = "new",
          .summary = "start a scheduler of your own",
          .arguments = "NAME [--lang c | --from SCHEDULER]",
          .description =
              "Writes a CMake project in the new folder NAME, with a working, commented scheduler "
              "and a test. With --from, the scheduler is a copy of a built-in one, which gives the "
              "same results until you change it.",
          .examples = {"mine", "plain --lang c", "bore --from eevdf"},
          .options = {{"lang", "NAME", "c++ (the default), or c"},
                      {"from", "SCHEDULER", "start from the source of this built-in scheduler"}},
          .run = NewProject};
}

}  // namespace plugsched
