#include "framework/input/value_list.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

absl::StatusOr<std::vector<int64_t>> ValuesInRange(const std::string& item, const Tunable& kind) {
  PS_ASSIGN_OR_RETURN(const size_t dots, FindRangeDots(item));
  if (dots == std::string::npos && kind.type != PS_TUNABLE_CHOICE &&
      Trimmed(item).find('-', 1) != std::string::npos)
    return BadInput("write the range ", Quoted(item), " with two dots, as in 2..4");
  const size_t colon = item.find(':', dots);
  PS_ASSIGN_OR_RETURN(const int64_t first, kind.Parse(item.substr(0, dots)));
  if (dots == std::string::npos) return std::vector{first};
  PS_ASSIGN_OR_RETURN(const int64_t last, kind.Parse(item.substr(dots + 2, colon - dots - 2)));
  if (last < first) return BadInput("the range ", Quoted(item), " runs backwards");
  const bool has_unit =
      kind.type == PS_TUNABLE_DURATION ||
      (dots > 0 && !ParseInteger(item.substr(0, dots)) && kind.type == PS_TUNABLE_INTEGER);
  if (colon == std::string::npos && has_unit)
    return BadInput("give the range ", Quoted(item), " a step, as in 1ms..8ms:1ms");

  const std::string step_text =
      colon == std::string::npos ? "1" : Lowercase(Trimmed(item.substr(colon + 1)));
  const bool multiplies = step_text.starts_with('x');
  Tunable step_kind{.min = multiplies ? 2 : 1, .max = INT64_MAX};
  if (!multiplies && kind.type == PS_TUNABLE_DURATION) step_kind.type = kind.type;
  if (!multiplies) step_kind.unit = kind.unit;
  const absl::StatusOr<int64_t> step = step_kind.Parse(step_text.substr(multiplies ? 1 : 0));
  if (!step.ok() || (multiplies && first <= 0)) {
    return BadInput("the range ", Quoted(item),
                    " has no step that advances it; write FIRST..LAST:STEP, or FIRST..LAST:x2 with "
                    "FIRST above 0",
                    TypographyAdvice(item));
  }
  std::vector<int64_t> values;
  for (absl::int128 value = first; value <= last && std::ssize(values) <= kMaxListedValues;
       value = multiplies ? value * *step : value + *step) {
    values.push_back(static_cast<int64_t>(value));
  }
  return values;
}

bool IsPadded(const std::string& number) {
  return number.size() > 1 && number[0] == '0' && absl::ascii_isdigit(number[1]);
}

// "1,5ms" and "1,024" could each be one number, and "6,12ms" could be 6 ms and 12 ms.
absl::Status CheckCommas(const std::vector<std::string>& items, const Tunable& kind) {
  for (size_t i = 1; i < items.size() && kind.type == PS_TUNABLE_INTEGER; ++i) {
    const std::string first = items[i].substr(0, items[i].find(".."));
    const bool padded = IsPadded(first) && !IsPadded(items.front());
    const bool gains_unit = ParseInteger(items[i - 1]).value_or(0) != 0 && !ParseInteger(first) &&
                            ParseDuration(first).ok();
    if (!padded && !gains_unit) continue;
    return BadInput("the comma in ", Quoted(items[i - 1] + "," + items[i]),
                    " could be part of a number; write 1.5ms, 1024 or 6ms,12ms");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> ParseValueList(const std::string& text, const Tunable& kind) {
  std::vector<int64_t> values;
  std::set<int64_t> seen;
  const std::vector<std::string> items = absl::StrSplit(text, ',');
  PS_RETURN_IF_ERROR(CheckCommas(items, kind));
  for (const std::string& item : items) {
    PS_ASSIGN_OR_RETURN(const std::vector<int64_t> range, ValuesInRange(item, kind));
    for (const int64_t value : range) {
      if (seen.insert(value).second) values.push_back(value);
    }
    if (std::ssize(values) > kMaxListedValues)
      return BadInput("that is more than the limit of ", kMaxListedValues, " runs");
  }
  return values;
}

}  // namespace plugsched
