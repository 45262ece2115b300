// Streams of bytes: from a file, from another program, or converted from another stream.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

// A stream of bytes that is read once, from start to end.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Returns the number of bytes read. It returns 0 only at the end or after an error; see fault().
  virtual size_t Read(std::span<char> buffer) = 0;

  // The error that ended the stream early, or "" if there was none.
  virtual std::string fault() const = 0;
};

using Source = std::unique_ptr<ByteSource>;

// Returns `bytes`, and then the bytes of `rest`, if there is one.
Source BytesSource(std::string bytes, Source rest = nullptr);

// Opens a file. The path "-" means standard input.
absl::StatusOr<Source> FileSource(const std::string& path);

// Starts a program, and returns its standard output. `input`, if it is open, becomes the program's
// standard input. The error is NotFound if the program is not installed.
absl::StatusOr<Source> ProgramSource(const std::vector<std::string>& command,
                                     const Descriptor& input);

// Writes all of `source` to a temporary file, which is deleted when the descriptor is closed.
absl::StatusOr<Descriptor> TemporaryCopy(ByteSource& source, size_t max_bytes);

// Converts `text` to UTF-8. `encoding` is iconv's name for the text's encoding.
Source AsUtf8(Source text, const char* encoding);

}  // namespace plugsched
