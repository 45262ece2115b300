// Reads a whole text file, in any of the forms that docs/files.md lists.
#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "framework/os/text_stream.h"

namespace plugsched {

inline constexpr size_t kLargestTextFile = size_t{64} << 20;

// Returns valid UTF-8 with no byte-order mark and with "\n" for each line end. `file` is the name
// that errors give. `largest` limits the number of bytes after decompression.
absl::StatusOr<std::string> ReadWholeText(TextStream& stream, const std::string& file,
                                          size_t largest = kLargestTextFile);

absl::StatusOr<std::string> ReadTextFile(const std::string& path,
                                         size_t largest = kLargestTextFile);

}  // namespace plugsched
