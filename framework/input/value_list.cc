#include "framework/input/value_list.h"

#include <algorithm>
#include <optional>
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

// A number such as -0.25, as its digits and the number of those that follow the point.
struct DecimalNumber {
  static std::optional<DecimalNumber> Parse(const std::string& written) {
    constexpr size_t kMaxLength = 18;
    std::string text = Trimmed(written);
    const size_t point = text.find('.');
    if (point != std::string::npos) text.erase(point, 1);
    if (text.size() > kMaxLength || !ParseInteger(text)) return std::nullopt;
    return DecimalNumber{text, point == std::string::npos ? 0 : text.size() - point};
  }

  std::string digits;
  size_t decimals = 0;
};

std::string FractionText(int64_t scaled, size_t decimals) {
  std::string text = absl::StrCat(scaled).substr(scaled < 0 ? 1 : 0);
  if (text.size() <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  text.insert(text.size() - decimals, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return (scaled < 0 ? "-" : "") + text;
}

// A range of fractions is counted in units of its last decimal place, so that no rounding can lose
// its last value. `numbers` are its two ends and, unless it multiplies, its step.
absl::StatusOr<std::vector<std::string>> FractionsInRange(const std::string& item,
                                                          const std::vector<DecimalNumber>& numbers,
                                                          size_t decimals) {
  const size_t colon = item.find(':');
  if (colon == std::string::npos)
    return BadInput("give the range ", Quoted(item), " a step, as in 0.5..2:0.25");
  const auto scaled = [&](size_t index) {
    return numbers[index].digits + std::string(decimals - numbers[index].decimals, '0');
  };
  const std::string whole = absl::StrCat(scaled(0), "..", scaled(1), ":",
                                         numbers.size() > 2 ? scaled(2) : item.substr(colon + 1));
  const auto values = ValuesInRange(whole, {.min = INT64_MIN, .max = INT64_MAX});
  if (!values.ok()) {
    return BadInput("the range ", Quoted(item),
                    " must rise from its first value to its last, as in 0.5..2:0.25 or 0.5..8:x2");
  }
  std::vector<std::string> texts;
  for (const int64_t value : *values) texts.push_back(FractionText(value, decimals));
  return texts;
}

absl::StatusOr<std::vector<std::string>> TextsInRange(const std::string& item) {
  PS_ASSIGN_OR_RETURN(const size_t dots, FindRangeDots(item));
  const size_t colon = item.find(':', dots);
  std::vector<DecimalNumber> numbers;
  size_t decimals = 0;
  for (const std::string& part : {item.substr(0, dots), item.substr(dots + 2, colon - dots - 2),
                                  colon == std::string::npos ? "" : item.substr(colon + 1)}) {
    const std::optional<DecimalNumber> number = DecimalNumber::Parse(part);
    if (!number) break;
    decimals = std::max(decimals, numbers.emplace_back(*number).decimals);
  }
  const bool is_time = numbers.size() < 2;
  if (!is_time && decimals > 0) return FractionsInRange(item, numbers, decimals);
  const Tunable kind{.type = is_time ? PS_TUNABLE_DURATION : PS_TUNABLE_INTEGER,
                     .min = INT64_MIN,
                     .max = INT64_MAX};
  const absl::StatusOr<std::vector<int64_t>> values = ValuesInRange(item, kind);
  if (!values.ok()) {
    return BadInput(values.status().message(),
                    is_time ? ". If it is meant as one value, put it in double quotes" : "");
  }
  std::vector<std::string> texts;
  for (const int64_t value : *values) texts.push_back(kind.Format(value));
  return texts;
}

// A path such as "../times.txt" has two dots too, but no number in front of them.
bool LooksLikeRange(const std::string& item) {
  const size_t start = item.find_first_not_of("+-.");
  const size_t dots = item.find("..");
  return dots != std::string::npos && start < dots && absl::ascii_isdigit(item[start]);
}

absl::StatusOr<std::vector<std::string>> TextsInItem(const std::string& item) {
  if (item.empty()) return BadInput("the list has an empty item");
  if (!item.starts_with('"'))
    return LooksLikeRange(item) ? TextsInRange(item) : std::vector<std::string>{item};
  if (item.find('"', 1) != item.size() - 1)
    return BadInput("the double quotes in ", Quoted(item), " must enclose one whole item");
  return std::vector{item.substr(1, item.size() - 2)};
}

std::vector<std::string> SplitOutsideQuotes(const std::string& text) {
  std::vector<std::string> items(1);
  bool is_quoted = false;
  for (const char character : text) {
    if (character == '"') is_quoted = !is_quoted;
    if (character == ',' && !is_quoted) {
      items.emplace_back();
    } else {
      items.back() += character;
    }
  }
  for (std::string& item : items) item = Trimmed(item);
  return items;
}

absl::Status CheckListSize(size_t values) {
  if (values <= kMaxListedValues) return absl::OkStatus();
  return BadInput("that is more than the limit of ", kMaxListedValues, " runs");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ParseTextList(const std::string& text) {
  const std::vector<std::string> items = SplitOutsideQuotes(text);
  PS_RETURN_IF_ERROR(CheckCommas(items, {}));
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const std::string& item : items) {
    PS_ASSIGN_OR_RETURN(const std::vector<std::string> texts, TextsInItem(item));
    PS_RETURN_IF_ERROR(CheckListSize(texts.size()));
    for (const std::string& value : texts) {
      const absl::StatusOr<Duration> time = ParseDuration(value);
      if (seen.insert(time.ok() ? FormatDuration(*time) : value).second) values.push_back(value);
    }
    PS_RETURN_IF_ERROR(CheckListSize(values.size()));
  }
  return values;
}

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
    PS_RETURN_IF_ERROR(CheckListSize(values.size()));
  }
  return values;
}

}  // namespace plugsched
