// Where results go, and in what format. A file is written whole or not at all.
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

class Output {
 public:
  // The first of `formats` is the default.
  static std::vector<Option> Options(const std::vector<Format>& formats);

  // Finds out now, not after the work, if the file, or that of --html or --trace, cannot be written
  // or is one of the `inputs`.
  static absl::StatusOr<Output> Open(const CommandLine& command_line,
                                     const std::vector<Format>& formats,
                                     const std::vector<std::string>& inputs);

  // For a verb whose command has standard output.
  void PreferStandardError() { to_error_ = path_.empty(); }

  Format format() const { return format_; }
  size_t width() const;  // of the terminal, if that is where it goes
  absl::Status Write(const std::string& text) const;

 private:
  Format format_ = Format::kTable;
  std::string path_;  // empty for standard output
  bool to_error_ = false;
};

// Those of a command's words that name files, which the output must not overwrite.
std::vector<std::string> FilesAmong(const std::vector<std::string>& words);

// To standard error, and once only, however many runs gave it.
void Warn(const std::string& warning);

// Their warnings; and their findings and fidelity too, if `format` has no place for them.
void WarnOf(std::span<const RunResult> results, Format format);

}  // namespace plugsched
