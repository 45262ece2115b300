// What the readers of the program's own output share.
#pragma once

#include <cstddef>

#include "framework/input/document.h"
#include "framework/model/result.h"

namespace plugsched {

// Enough for the largest study.
inline constexpr size_t kLargestStoredFile = size_t{1} << 30;

// The error does not say where it is.
inline absl::Status CheckFormatVersion(const Node& version) {
  if (ParseInteger(version.text) == kFormatVersion) return absl::OkStatus();
  return BadInput("this is format version ", Printable(version.text),
                  ", and this program reads version ", kFormatVersion);
}

}  // namespace plugsched
