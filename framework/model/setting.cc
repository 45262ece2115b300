#include "framework/model/setting.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_join.h"
#include "framework/model/status.h"
#include "framework/model/time.h"

namespace plugsched {
namespace {

absl::StatusOr<int64_t> ParseFlag(const std::string& text) {
  const std::string word = Lowercase(text);
  if (word == "1" || word == "on" || word == "true" || word == "yes") return 1;
  if (word == "0" || word == "off" || word == "false" || word == "no") return 0;
  return BadInput(Quoted(text), " is not a flag; use 0 or 1");
}

absl::StatusOr<int64_t> ParseCount(const std::string& text, const std::string& unit) {
  if (const auto number = ParseInteger(text)) return *number;
  const absl::StatusOr<Duration> one_unit = ParseDuration("1" + unit);
  const absl::StatusOr<Duration> duration = ParseDuration(text);
  if (one_unit.ok() && duration.ok() && *duration % *one_unit == Duration(0)) {
    return *duration / *one_unit;
  }
  return BadInput(Quoted(text), " is not a whole number", unit.empty() ? "" : " of ", unit);
}

absl::StatusOr<int64_t> ParseAs(const Tunable& tunable, const std::string& text) {
  switch (tunable.type) {
    case PS_TUNABLE_FLAG: return ParseFlag(text);
    case PS_TUNABLE_DURATION: {
      PS_ASSIGN_OR_RETURN(const Duration duration, ParseDuration(text));
      return duration.count();
    }
    case PS_TUNABLE_CHOICE: {
      const auto& choices = tunable.choices;
      const auto found = std::ranges::find(choices, Lowercase(text), Lowercase);
      if (found == choices.end()) return BadInput(Unknown("value", text, choices));
      return found - choices.begin();
    }
    default: return ParseCount(text, tunable.unit);
  }
}

}  // namespace

std::vector<Setting> TunablesOf(const std::string& scheduler,
                                const std::vector<Setting>& tunables) {
  const std::string prefix = scheduler + ".";
  std::vector<Setting> own;
  for (const Setting& tunable : tunables) {
    if (!tunable.name.starts_with(prefix)) continue;
    own.push_back({tunable.name.substr(prefix.size()), tunable.value, tunable.origin});
  }
  return own;
}

absl::StatusOr<int64_t> Tunable::Parse(const std::string& text) const {
  PS_ASSIGN_OR_RETURN(const int64_t number, ParseAs(*this, Trimmed(text)));
  if (number < min || number > max) {
    return BadInput(Printable(text), " is out of range; use ", Range(), unit.empty() ? "" : " ",
                    unit);
  }
  return number;
}

std::string Tunable::Format(int64_t number) const {
  if (type == PS_TUNABLE_DURATION) return FormatDuration(Duration(number));
  if (type == PS_TUNABLE_CHOICE && number >= 0 && number < std::ssize(choices)) {
    return choices[number];
  }
  return std::to_string(number);
}

std::string Tunable::Range() const {
  if (type == PS_TUNABLE_CHOICE) return absl::StrJoin(choices, "|");
  return absl::StrCat(Format(min), type == PS_TUNABLE_FLAG ? "|" : "..", Format(max));
}

}  // namespace plugsched
