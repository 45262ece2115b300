// Limits the number of values in a TOML or rt-app file. A parsed value takes about a hundred times
// the memory of its text, so a limit on the file's size is not enough.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace plugsched {

inline constexpr int64_t kMaxValues = 2'000'000;

enum class Syntax : uint8_t { kToml, kJson };

// Counts the punctuation outside strings and comments, so it can run before the file is parsed.
absl::Status CheckDocumentSize(std::string_view text, const std::string& file,
                               Syntax syntax = Syntax::kToml);

}  // namespace plugsched
