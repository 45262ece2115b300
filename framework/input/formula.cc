#include "framework/input/formula.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

absl::StatusOr<Quantity> ParseMetric(const std::string& word) {
  if (const auto quantity = Quantity::OfMetricNamed(Lowercase(word))) return *quantity;
  std::vector<std::string> names;
  for (const MetricInfo& info : AllMetrics()) names.emplace_back(info.name);
  if (word.find('/') != std::string::npos)
    return BadInput("put blanks around the / in ", Quoted(word));
  return BadInput(Unknown("metric", word, names));
}

absl::Status ParseClause(const std::string& keyword, const std::string& text, const Origin& origin,
                         Quantity& quantity) {
  if (text.empty()) return BadInput("a name must follow ", Quoted(keyword));
  if (keyword == "under") return ParseScheduler(text, origin, quantity);
  if (keyword == "with") {
    quantity.variant = text;
  } else if (!quantity.tasks.empty()) {
    return BadInput("\"of\" comes twice; in a ratio, put blanks around the /");
  } else {
    quantity.tasks = absl::StrSplit(text, " + ");
  }
  return absl::OkStatus();
}

absl::StatusOr<Quantity> ParseQuantity(const std::string& text, const Origin& origin) {
  const std::vector<std::string> keywords{"of", "under", "with"};
  const auto is_keyword = [&](const std::string& word) {
    return std::ranges::count(keywords, Lowercase(word)) > 0;
  };
  const std::vector<std::string> words = Words(text);
  PS_ASSIGN_OR_RETURN(Quantity quantity, ParseMetric(words.empty() ? "" : words.front()));
  for (auto word = words.begin() + 1; word != words.end();) {
    if (!is_keyword(*word)) return BadInput(Unknown("word", *word, keywords));
    const auto end = std::find_if(word + 1, words.end(), is_keyword);
    PS_RETURN_IF_ERROR(
        ParseClause(Lowercase(*word), absl::StrJoin(word + 1, end, " "), origin, quantity));
    word = end;
  }
  return quantity;
}

// A slash divides if it is a word of its own, unless it stands where a name must. There it is the
// path of the root cgroup.
std::vector<std::string> SplitRatio(const std::string& text) {
  std::vector<std::string> parts(1);
  bool needs_name = false;
  for (const std::string& word : Words(text)) {
    if (word == "/" && !needs_name) {
      parts.emplace_back();
    } else {
      parts.back() += word + " ";
    }
    needs_name = Lowercase(word) == "of" || word == "+";
  }
  return parts;
}

absl::StatusOr<Bound> ParseRange(const std::string& text, Unit unit) {
  PS_ASSIGN_OR_RETURN(const size_t dots, FindRangeDots(text));
  const size_t split = std::min(dots, text.find("+-"));
  PS_ASSIGN_OR_RETURN(const double first, ParseValue(text.substr(0, split), unit));
  if (split == std::string::npos) return Bound{first, first};

  const std::string rest = Trimmed(text.substr(split + 2));
  const bool relative = split != dots && unit != Unit::kPercent && rest.ends_with('%');
  PS_ASSIGN_OR_RETURN(const double second, ParseValue(rest, relative ? Unit::kPercent : unit));
  const double margin = relative ? std::abs(first) * second / 100 : second;
  const Bound bound = split == dots ? Bound{first, second} : Bound{first - margin, first + margin};
  if (bound.low > bound.high) return BadInput("the range ", Quoted(Trimmed(text)), " is backwards");
  return bound;
}

}  // namespace

absl::StatusOr<Formula> ParseFormula(const std::string& text, const Origin& origin) {
  Formula formula{.text = absl::StrJoin(Words(text), " "), .line = origin.line};
  const std::vector<std::string> parts = SplitRatio(formula.text);
  if (parts.size() > 2) return BadInput("a ratio has two parts, not ", parts.size());
  for (const std::string& part : parts) {
    PS_ASSIGN_OR_RETURN(formula.terms.emplace_back(), ParseQuantity(part, origin));
  }
  if (InfoOf(formula.terms.front().metric).unit != InfoOf(formula.terms.back().metric).unit) {
    return BadInput("the two parts of a ratio must have the same unit");
  }
  return formula;
}

absl::Status ParseScheduler(const std::string& text, const Origin& origin, Quantity& quantity) {
  const std::vector<std::string> words = Words(text);
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals != std::string::npos) {
      quantity.tunables.push_back({word.substr(0, equals), word.substr(equals + 1), origin});
    } else if (&word == &words.front()) {
      quantity.scheduler = word;
    } else {
      return BadInput("after a scheduler come its tunables, such as slice=25, not ", Quoted(word));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<double> ParseValue(const std::string& text, Unit unit) {
  std::string number = Trimmed(PlainBlanks(text));
  if (unit == Unit::kTime) {
    PS_ASSIGN_OR_RETURN(const Duration duration, ParseDuration(number));
    return static_cast<double>(duration.count());
  }
  if (unit == Unit::kPercent) {
    // 0.5 could be a half or half a per cent.
    if (!number.ends_with('%')) return BadInput(Quoted(number), " needs a % sign");
    number.pop_back();
  }
  double value = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(number, {{"_", ""}}), &value) ||
      !std::isfinite(value)) {
    return BadInput(Quoted(Trimmed(text)), " is not a plain number");
  }
  return value;
}

absl::StatusOr<Bound> ParseBound(const std::string& text, Unit unit) {
  const std::string tidy = absl::StrReplaceAll(Trimmed(text), {{"\u00b1", "+-"}, {"+/-", "+-"}});
  const std::string sign = tidy.substr(0, tidy.find_first_not_of("<>="));
  const std::string rest = tidy.substr(sign.size());
  if (sign == "=" || sign == "==") return ParseRange(rest, unit);
  if (sign != "<" && sign != "<=" && sign != ">" && sign != ">=") {
    return BadInput(Unknown("comparison", sign, {"<", "<=", ">", ">=", "="}));
  }
  PS_ASSIGN_OR_RETURN(const double value, ParseValue(rest, unit));
  Bound bound;
  const bool strict = sign.size() == 1;
  if (sign.starts_with('<')) {
    bound.high = strict ? std::nextafter(value, bound.low) : value;
  } else {
    bound.low = strict ? std::nextafter(value, bound.high) : value;
  }
  return bound;
}

// The split is at the last comparison sign, because a tunable's "=" may come earlier.
absl::StatusOr<std::pair<std::string, std::string>> SplitCheck(const std::string& text) {
  const std::string tidy =
      absl::StrReplaceAll(PlainBlanks(text), {{"\u2264", "<="}, {"\u2265", ">="}});
  const size_t last = tidy.find_last_of("<>=");
  const size_t first = last == std::string::npos ? last : tidy.find_last_not_of("<>=", last);
  const bool is_tunable = first != std::string::npos && first + 1 == last && tidy[last] == '=' &&
                          tidy[first] != ' ' && tidy.find(" under ") < last;
  if (first == std::string::npos || is_tunable) {
    return BadInput(Quoted(text), " has no bound; write a check like \"share of hog >= 45%\"");
  }
  return std::pair(tidy.substr(0, first + 1), tidy.substr(first + 1));
}

}  // namespace plugsched
