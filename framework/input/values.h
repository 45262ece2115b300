// Parses the values that are written in a workload: numbers, lengths of time, CPUs and policies.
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

// Parses "5ms", "1ms..5ms", "5ms +- 10%", "5ms +- 1ms" or "exp 5ms".
absl::StatusOr<Span> ParseSpan(const std::string& text);

// Returns the index of a range's "..", or npos. It refuses "1...5", which could be read as 1 to .5.
absl::StatusOr<size_t> FindRangeDots(const std::string& text);

// Parses a list such as "0-3,6". For "all" it returns an empty list, which means no restriction.
absl::StatusOr<std::vector<Cpu>> ParseCpuList(const std::string& text);

// Parses "normal", "batch", "idle", "fifo 10", "rr 10" or "deadline 2ms 10ms 10ms".
absl::StatusOr<Policy> ParsePolicy(const std::string& text);

// Splits text at white space.
std::vector<std::string> Words(const std::string& text);

}  // namespace plugsched
