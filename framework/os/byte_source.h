// Streams of bytes, and the filters that can stand between a file and its text.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Gives 0 only at the end, which may come early; see fault().
  virtual size_t Read(std::span<char> buffer) = 0;

  // Why the stream ended early, if it did.
  virtual std::string fault() const = 0;
};

using Source = std::unique_ptr<ByteSource>;

// "-" is standard input.
absl::StatusOr<Source> FileSource(const std::string& path);

// What a program prints. NotFound if it is not installed.
absl::StatusOr<Source> ProgramSource(const std::vector<std::string>& command);

Source Inflated(Source gzip_or_zlib);
Source AsUtf8(Source text, const char* encoding);

}  // namespace plugsched
