// A file that is written whole or not at all. Until Commit, whatever was there stays.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

class OutputFile {
 public:
  // An empty path is standard output. That, a pipe or a device cannot be replaced, only written to.
  static absl::StatusOr<OutputFile> Create(const std::string& path);

  // A failure is kept for Commit.
  void Append(std::string_view text);
  absl::Status Commit();

  // Writes out what has been appended, but does not commit. A child process may append and flush to
  // a file that its parent has flushed, and the parent then commits.
  absl::Status Flush();

 private:
  int Publish() const;

  std::string path_;
  Descriptor descriptor_;
  bool is_draft_ = false;
  std::string pending_;
  int error_ = 0;
};

// Finds out now, not after the work, if the file cannot be written or is one of the `inputs`.
absl::Status CheckWritable(const std::string& path, const std::vector<std::string>& inputs);

absl::Status WriteFile(const std::string& path, std::string_view text);

}  // namespace plugsched
