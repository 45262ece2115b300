#include "framework/trace/lttng_line.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/escaping.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

// The length of the quoted string at the start of `text`, with its quotes.
size_t QuotedLength(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// An enumeration is printed as `( "TASK_DEAD" : container = 128 )`, and its value is that number.
size_t ValueLength(std::string_view text) {
  if (text.starts_with('"')) return QuotedLength(text);
  return std::min(text.find_first_of(text.starts_with('(') ? ")" : ", "), text.size());
}

std::optional<int64_t> LttngNumber(std::string_view value) {
  Scanner text = value.starts_with('(') ? After("container = ", value) : Scanner(value);
  const int base = text.Take("0x") ? 16 : 10;
  const char* const first = text.rest().data();
  int64_t number = 0;
  if (std::from_chars(first, first + text.rest().size(), number, base).ec != std::errc())
    return std::nullopt;
  return number;
}

}  // namespace

std::optional<LttngLine> SplitLttngLine(std::string_view text) {
  const size_t time_end = text.find(']');
  const size_t fields = text.find(": {");
  if (!text.starts_with('[') || fields == std::string_view::npos || time_end > fields)
    return std::nullopt;
  LttngLine line{.time = text.substr(1, time_end - 1), .fields = text.substr(fields + 2)};
  Scanner middle(text.substr(time_end + 1, fields - time_end - 1));
  if (middle.SkipBlanks().Take("(+")) {
    Scanner delta(middle.TakeWord());
    delta.TakeLast(")");
    line.delta = delta.rest();
  }
  line.event = middle.TakeLastWord();
  line.host = middle.SkipLastBlanks().TakeLastWord();
  return line;
}

void LttngFields::Parse(std::string_view fields) {
  constexpr std::string_view kEquals = " = ";
  fields_.clear();
  for (size_t at = 0; (at = fields.find(kEquals)) != std::string_view::npos;) {
    const std::string_view key = Scanner(fields.substr(0, at)).TakeLastWord();
    fields.remove_prefix(at + kEquals.size());
    const size_t length = ValueLength(fields);
    fields_.emplace_back(key, fields.substr(0, length));
    fields.remove_prefix(length);
  }
}

std::string_view LttngFields::Value(std::string_view key) const {
  const auto found = std::find_if(fields_.rbegin(), fields_.rend(),
                                  [&](const auto& field) { return field.first == key; });
  return found != fields_.rend() ? found->second : "";
}

std::optional<int64_t> LttngFields::Number(std::string_view key) const {
  return LttngNumber(Value(key));
}

std::optional<int64_t> LttngFields::FirstNumber(std::string_view key) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const auto& field) { return field.first == key; });
  return found != fields_.end() ? LttngNumber(found->second) : std::nullopt;
}

std::string LttngFields::Text(std::string_view key) const {
  Scanner value(Value(key));
  if (!value.Take("\"") || !value.TakeLast("\"")) return "";
  const std::string escaped(value.rest());
  std::string text;
  return absl::CUnescape(escaped, &text) ? text : escaped;
}

}  // namespace plugsched
