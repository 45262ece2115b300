// The limit on what a TOML or rt-app file may hold. A parsed value takes about a hundred times the
// memory of its text, so the size of the file is no guard.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace plugsched {

inline constexpr int64_t kMaxValues = 2'000'000;

enum class Syntax : uint8_t { kToml, kJson };

// It counts the punctuation outside strings and comments, and so needs no parse.
absl::Status CheckDocumentSize(std::string_view text, const std::string& file,
                               Syntax syntax = Syntax::kToml);

}  // namespace plugsched
