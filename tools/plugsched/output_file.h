// Writes a file whole or not at all. Text goes to an unnamed draft, which replaces the old file
// only at Commit.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

class OutputFile {
 public:
  // An empty path means standard output. Standard output, pipes and devices cannot be replaced, so
  // they are written directly.
  static absl::StatusOr<OutputFile> Create(const std::string& path);

  // If a write fails, Commit reports the error.
  void Append(std::string_view text);
  absl::Status Commit();

  // Writes out what has been appended, but does not commit. A child process may append and flush to
  // a file that its parent has flushed, and the parent then commits.
  absl::Status Flush();

  bool is_stream() const { return !is_draft_; }

 private:
  int Publish() const;

  std::string path_;
  Descriptor descriptor_;
  bool is_draft_ = false;
  std::string pending_;
  int error_ = 0;
};

// Fails now, rather than after the work, if the file cannot be written or is one of the `inputs`.
absl::Status CheckWritable(const std::string& path, const std::vector<std::string>& inputs);

absl::Status WriteFile(const std::string& path, std::string_view text);

}  // namespace plugsched
