// Reads a file of measured lengths, which has one length on each line.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/time.h"

namespace plugsched {

inline constexpr int64_t kMaxSamples = 5'000'000;  // in all the files that a workload names

// A number without a unit has `unit`, which may be empty. Gives from 1 to `most` lengths. An error
// never quotes the text, because a file that a workload names may be private.
absl::StatusOr<std::vector<Duration>> ParseSampleLines(const std::string& text,
                                                       const std::string& unit,
                                                       const std::string& file, int64_t most);

}  // namespace plugsched
