#include "tools/plugsched/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <set>

#include "absl/strings/str_join.h"
#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/run_text.h"

namespace plugsched {
namespace {

// These are in the order of Format.
constexpr std::array<const char*, 5> kFormatNames{"table", "json", "csv", "markdown", "junit"};
constexpr std::array<const char*, 5> kExtensions{".txt", ".json", ".csv", ".md", ".xml"};

std::vector<std::string> NamesOf(const std::vector<Format>& formats) {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format format : formats) names.emplace_back(kFormatNames[static_cast<size_t>(format)]);
  return names;
}

void WarnOfEnding(const std::string& path, Format format) {
  const std::string ending = Lowercase(std::filesystem::path(path).extension().string());
  if (ending == ".html") Warn(path + " will not be a web page; --html writes one");
  if (format == Format::kTable && ending != ".txt" && std::ranges::count(kExtensions, ending) > 0) {
    Warn(path +
         " will not be in the format that its name suggests, because this verb cannot write that "
         "format");
  }
}

absl::Status CheckViews(const CommandLine& command_line, const std::vector<std::string>& inputs) {
  std::vector<std::string> outputs = command_line.All("output");
  for (const char* option : {"html", "trace", "second", "samples"}) {
    const std::optional<std::string> path = command_line.Last(option);
    if (!path) continue;
    if (path->empty() || *path == "-") return BadInput("--", option, " needs the name of a file");
    PS_RETURN_IF_ERROR(CheckWritable(*path, inputs));
    if (!CheckWritable(*path, outputs).ok())
      return BadInput("two outputs would go to ", Printable(*path));
    outputs.push_back(*path);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Option> Output::Options(const std::vector<Format>& formats) {
  return {{"format", "NAME",
           absl::StrJoin(NamesOf(formats), ", ") +
               "; by default the first, or the one that the output's name ends in",
           Affects::kOutput},
          {"output,o", "FILE", "write there, not to standard output", Affects::kOutput}};
}

absl::StatusOr<Output> Output::Open(const CommandLine& command_line,
                                    const std::vector<Format>& formats,
                                    const std::vector<std::string>& inputs) {
  PS_RETURN_IF_ERROR(CheckViews(command_line, inputs));
  Output output;
  output.format_ = formats.front();
  if (const auto path = command_line.Last("output"); path && *path != "-") {
    if (path->empty()) return BadInput("--output needs the name of a file");
    output.path_ = *path;
  }
  PS_RETURN_IF_ERROR(CheckWritable(output.path_, inputs));
  for (const Format format : formats) {
    if (Lowercase(output.path_).ends_with(kExtensions[static_cast<size_t>(format)]))
      output.format_ = format;
  }
  if (const auto wanted = command_line.Last("format")) {
    const std::vector<std::string> names = NamesOf(formats);
    const auto found = std::ranges::find(names, Lowercase(*wanted));
    if (found == names.end()) return BadInput(Unknown("format", *wanted, names));
    output.format_ = formats[found - names.begin()];
  } else if (!command_line.Has("shard")) {
    WarnOfEnding(output.path_, output.format_);
  }
  return output;
}

size_t Output::width() const {
  constexpr size_t kNarrowest = 40;
  winsize size{};
  const bool terminal =
      path_.empty() && ioctl(to_error_ ? STDERR_FILENO : STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  return terminal && size.ws_col >= kNarrowest ? size.ws_col : kDefaultWidth;
}

absl::Status Output::Write(const std::string& text) const {
  if (!to_error_) return WriteFile(path_, text);
  std::cerr << text;
  return absl::OkStatus();
}

std::vector<std::string> FilesAmong(const std::vector<std::string>& words) {
  std::vector<std::string> files;
  std::ranges::copy_if(words, std::back_inserter(files),
                       [](const std::string& word) { return access(word.c_str(), F_OK) == 0; });
  return files;
}

void Warn(const std::string& warning) {
  static std::set<std::string> said;
  if (said.insert(warning).second) std::cerr << "warning: " << Printable(warning) << "\n";
}

void WarnOf(std::span<const RunResult> results, Format format) {
  if (!results.empty() && (format == Format::kCsv || format == Format::kJson)) {
    std::cerr << TraceText(results.front(), kDefaultWidth, false);
  }
  for (const RunResult& result : results) {
    // A trace's warnings are left to its fidelity line.
    std::span<const Caveat> caveats;
    if (const std::optional<Fidelity>& fidelity = result.fidelity) caveats = fidelity->caveats;
    for (const std::string& warning : result.warnings) {
      if (std::ranges::none_of(
              caveats, [&](const Caveat& caveat) { return warning.ends_with(caveat.message); }))
        Warn(warning);
    }
    if (format != Format::kCsv) continue;
    for (const Finding& finding : result.findings) {
      std::cerr << "finding: " << result.Name() << ": " << Printable(FindingText(finding)) << "\n";
    }
  }
}

}  // namespace plugsched
