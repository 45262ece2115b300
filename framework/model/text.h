// Users' text: tidying it, quoting it safely, and wording errors about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace plugsched {

std::string Trimmed(std::string_view text);
std::string Lowercase(std::string_view text);

// Turns tabs and no-break spaces into spaces.
std::string PlainBlanks(std::string_view text);

// A whole decimal number with an optional sign and surrounding blanks.
std::optional<int64_t> ParseInteger(std::string_view text);

// Takes one code point off the front of non-empty UTF-8 text; or one byte, giving nothing, if the
// text is malformed there.
std::optional<char32_t> TakeCodePoint(std::string_view& text);

// Escapes whatever a terminal would obey rather than show, and malformed UTF-8.
std::string Printable(std::string_view text);

// Printable, in double quotes, and cut short if it is very long.
std::string Quoted(std::string_view text);

// As a TOML string, with its quotes.
std::string TomlString(std::string_view text);

// The valid name nearest to `found`, if one is near enough to be what was meant.
std::optional<std::string> Nearest(std::string_view found, const std::vector<std::string>& valid);

// `unknown step "slep"; did you mean "sleep"?`, or with the valid names if none is near.
std::string Unknown(std::string_view what, std::string_view found,
                    const std::vector<std::string>& valid);

// For the end of an error about text that a word processor has been at: `; write " in place of “`.
// Empty if there is no such character.
std::string TypographyAdvice(std::string_view text);

// "1 task", "3 tasks".
std::string Counted(int64_t count, std::string_view noun);

// Where something was written: a file and line, or the command line if `file` is empty.
struct Origin {
  std::string file;
  int line = 0;

  // "build.toml:14: ", "build.toml: " or nothing.
  std::string Prefix() const;
};

// The error for anything that a user got wrong.
template <class... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The same error, said to be at `origin`.
absl::Status At(const Origin& origin, const absl::Status& status);

}  // namespace plugsched
