// Parses the lists and ranges of values in a sweep: "4,12,25", "1..8", "10..100:10" or "1..64:x2".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/setting.h"

namespace plugsched {

inline constexpr int64_t kMaxListedValues = 100'000;

// `kind` gives the type, unit and range. The result has each value once, in the order written.
absl::StatusOr<std::vector<int64_t>> ParseValueList(const std::string& text, const Tunable& kind);

// Parses the values of a workload's parameter, which has no declared type. An item is a range of
// times, of whole numbers or of fractions, or else any text. An item in double quotes is always
// text, so that it can hold a comma or two dots. The result has each value once.
absl::StatusOr<std::vector<std::string>> ParseTextList(const std::string& text);

}  // namespace plugsched
