// Decides where results go and in what format, from --output and --format, and prints warnings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/result.h"
#include "tools/plugsched/command_line.h"
#include "tools/plugsched/output_file.h"

namespace plugsched {

enum class Format : uint8_t { kTable, kJson, kCsv, kMarkdown, kJunit };

inline std::vector<Format> PlainFormats() { return {Format::kTable, Format::kJson, Format::kCsv}; }

inline std::vector<Format> TableFormats() {
  return {Format::kTable, Format::kJson, Format::kCsv, Format::kMarkdown};
}

inline std::vector<Format> AllFormats() {
  return {Format::kTable, Format::kJson, Format::kCsv, Format::kMarkdown, Format::kJunit};
}

// The destination and format of a verb's results. A file is written whole or not at all.
class Output {
 public:
  // The first of `formats` is the default.
  static std::vector<Option> Options(const std::vector<Format>& formats);

  // Fails now, rather than after the work, if a file for --output, --html or --trace cannot be
  // written or is one of the `inputs`.
  static absl::StatusOr<Output> Open(const CommandLine& command_line,
                                     const std::vector<Format>& formats,
                                     const std::vector<std::string>& inputs);

  // Writes to standard error unless a file is named, for a verb whose command needs standard
  // output.
  void PreferStandardError() { to_error_ = path_.empty(); }

  Format format() const { return format_; }
  size_t width() const;  // the terminal's width, if the output goes to one
  absl::Status Write(const std::string& text) const;

 private:
  Format format_ = Format::kTable;
  std::string path_;  // empty for standard output
  bool to_error_ = false;
};

// Gives the words of a command that name files. The output must not overwrite those files.
std::vector<std::string> FilesAmong(const std::vector<std::string>& words);

// Prints a warning to standard error, only once however many runs gave it.
void Warn(const std::string& warning);

// Prints the runs' warnings. Also prints their findings and fidelity if `format` does not show
// them.
void WarnOf(std::span<const RunResult> results, Format format);

}  // namespace plugsched
