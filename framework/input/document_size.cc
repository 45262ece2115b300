#include "framework/input/document_size.h"

#include <algorithm>

#include "framework/input/document.h"
#include "framework/model/workload.h"

namespace plugsched {
namespace {

// toml++ limits the nesting of values but not of dotted keys, and recurses over both.
constexpr int kMaxDots = 4 * kMaxNesting;

// Returns the index of the last character of the string that begins at `start`.
size_t EndOfString(std::string_view text, size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const bool spans_lines = text.substr(start, 3) == triple;
  for (size_t at = start + (spans_lines ? 3 : 1); at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (!spans_lines && (text[at] == quote || text[at] == '\n')) {
      return at;
    } else if (spans_lines && text.substr(at, 3) == triple) {
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    }
  }
  return text.size();
}

// Returns the index of the last character of the comment that begins at `start`, not counting a
// line end. Returns `start` if no comment begins there.
size_t EndOfComment(std::string_view text, size_t start, Syntax syntax) {
  const std::string_view rest = text.substr(start);
  if (rest.starts_with(syntax == Syntax::kToml ? "#" : "//"))
    return std::min(text.find('\n', start), text.size()) - 1;
  if (syntax == Syntax::kJson && rest.starts_with("/*"))
    return std::min(text.find("*/", start + 2), text.size()) + 1;
  return start;
}

}  // namespace

absl::Status CheckDocumentSize(std::string_view text, const std::string& file, Syntax syntax) {
  int64_t values = 0;
  int tasks = 0;
  int dots = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"':
      case '\'': at = EndOfString(text, at); continue;
      case '#':
      case '/': at = EndOfComment(text, at, syntax); continue;
      case '\n': dots = 0; continue;
      case '.': ++dots; break;
      case ',':
      case '=':
      case '[':
      case '{': dots = 0; break;
      default: continue;
    }
    if (text.substr(at).starts_with("[[task]]")) ++tasks;
    if (++values <= kMaxValues && dots <= kMaxDots && tasks <= kMaxLiveTasks) continue;
    const Origin origin{file, 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'))};
    if (dots > kMaxDots) return At(origin, NestedTooDeep());
    const std::string limit = values > kMaxValues ? Counted(kMaxValues, "value")
                                                  : Counted(kMaxLiveTasks, "[[task]] table");
    return At(origin, BadInput("here the file passes the limit of ", limit,
                               "; use count for identical tasks, and a loop for repeated steps"));
  }
  return absl::OkStatus();
}

}  // namespace plugsched
