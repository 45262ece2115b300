// The size limit and version check for files that plugsched itself wrote: saved results and shards.
#pragma once

#include <cstddef>

#include "framework/input/document.h"
#include "framework/model/result.h"

namespace plugsched {

// This is enough for the largest study that the other limits allow.
inline constexpr size_t kLargestStoredFile = size_t{1} << 30;

// The caller must add the file and line to the error.
inline absl::Status CheckFormatVersion(const Node& version) {
  if (ParseInteger(version.text) == kFormatVersion) return absl::OkStatus();
  return BadInput("this is format version ", Printable(version.text),
                  ", and this program reads version ", kFormatVersion);
}

}  // namespace plugsched
