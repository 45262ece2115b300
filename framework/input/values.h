// The written forms of the values in a workload.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"

namespace plugsched {

// `what` names the number in the error.
absl::Status CheckRange(const std::string& what, int64_t value, int64_t min, int64_t max);
absl::StatusOr<int64_t> ParseIntegerIn(const std::string& what, const std::string& text,
                                       int64_t min, int64_t max);

// "5ms", "1ms..5ms", "5ms +- 10%", "5ms +- 1ms" or "exp 5ms".
absl::StatusOr<Span> ParseSpan(const std::string& text);

// Where the ".." of a range is, or npos. It refuses "1...5", which could be read as 1 to .5.
absl::StatusOr<size_t> FindRangeDots(const std::string& text);

// "0-3,6", or "all", which gives none.
absl::StatusOr<std::vector<Cpu>> ParseCpuList(const std::string& text);

// "normal", "batch", "idle", "fifo 10" or "rr 10".
absl::StatusOr<Policy> ParsePolicy(const std::string& text);

// Splits at blanks.
std::vector<std::string> Words(const std::string& text);

}  // namespace plugsched
