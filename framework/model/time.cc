#include "framework/model/time.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

struct TimeUnit {
  std::string_view name;
  int64_t nanoseconds;
};

constexpr int64_t kSecond = 1'000'000'000;

constexpr std::array<TimeUnit, 4> kPrintedUnits{
    {{"s", kSecond}, {"ms", 1'000'000}, {"us", 1'000}, {"ns", 1}}};

// The two micro signs look alike: U+00B5 and U+03BC. A bare "m" is too near "ms" to be trusted.
constexpr std::array<TimeUnit, 3> kOtherSymbols{
    {{"\u00b5s", 1'000}, {"\u03bcs", 1'000}, {"h", 3600 * kSecond}}};

// These may also be plural.
constexpr std::array<TimeUnit, 11> kUnitWords{{{"nsec", 1},
                                               {"nanosecond", 1},
                                               {"usec", 1'000},
                                               {"microsecond", 1'000},
                                               {"msec", 1'000'000},
                                               {"millisecond", 1'000'000},
                                               {"sec", kSecond},
                                               {"second", kSecond},
                                               {"min", 60 * kSecond},
                                               {"minute", 60 * kSecond},
                                               {"hour", 3600 * kSecond}}};

int64_t NanosecondsIn(const std::string& name) {
  for (const TimeUnit& unit : kPrintedUnits) {
    if (unit.name == name) return unit.nanoseconds;
  }
  for (const TimeUnit& unit : kOtherSymbols) {
    if (unit.name == name) return unit.nanoseconds;
  }
  for (const TimeUnit& unit : kUnitWords) {
    if (unit.name == name || std::string(unit.name) + "s" == name) return unit.nanoseconds;
  }
  return 0;
}

const TimeUnit& UnitFor(Duration duration) {
  for (const TimeUnit& unit : kPrintedUnits) {
    if (duration.count() >= unit.nanoseconds) return unit;
  }
  return duration.count() == 0 ? kPrintedUnits.front() : kPrintedUnits.back();
}

}  // namespace

absl::StatusOr<Duration> ParseDuration(std::string_view text) {
  const auto refuse = [&](std::string_view why) {
    return BadInput("the duration ", Quoted(text), " ", std::string(why));
  };
  const std::string tidy = Lowercase(Trimmed(PlainBlanks(text)));
  if (tidy.starts_with('-')) return refuse("is negative");
  if (tidy.find("..") != std::string::npos)
    return refuse("is a range, but only one length is allowed here");

  const size_t number_end = std::min(tidy.find_first_not_of("0123456789._"), tidy.size());
  const std::string number = tidy.substr(0, number_end);
  const std::string unit = Trimmed(tidy.substr(number_end));
  if (number.find_first_of("0123456789") == std::string::npos ||
      number.find('.') != number.rfind('.')) {
    return refuse("is not a number with a unit, such as 2.5ms");
  }
  if (unit.starts_with(',')) return refuse("has a comma; write 1.5ms or 1500ms");
  if (unit.empty() && number.find_first_of("123456789") == std::string::npos) return Duration(0);
  if (unit.empty()) return refuse("has no unit; add one of ns, us, ms, s, min, h");
  const int64_t unit_ns = NanosecondsIn(unit);
  if (unit.find_first_of("0123456789") != std::string::npos) {
    return refuse("is not one plain number and its unit, such as 1500us");
  }
  if (unit_ns == 0) return refuse("has an unknown unit; use one of ns, us, ms, s, min, h");

  constexpr size_t kMaxDigits = 24;
  if (number.size() > kMaxDigits) return refuse("has too many digits");
  absl::int128 digits = 0;
  absl::int128 divisor = 1;
  bool in_fraction = false;
  for (const char character : number) {
    if (character == '.') in_fraction = true;
    if (character == '.' || character == '_') continue;
    digits = digits * 10 + (character - '0');
    if (in_fraction) divisor *= 10;
  }
  const absl::int128 scaled = digits * unit_ns;
  if (scaled % divisor != 0) return refuse("is finer than a nanosecond");
  if (scaled / divisor > kLongestRun.count()) return refuse("is over the limit of 500h");
  return Duration(static_cast<int64_t>(scaled / divisor));
}

std::string FormatDuration(Duration duration) {
  const TimeUnit& unit = UnitFor(duration);
  std::string text = absl::StrCat(duration.count() / unit.nanoseconds);
  if (const int64_t rest = duration.count() % unit.nanoseconds; rest != 0) {
    // Adding the unit keeps the leading zeros of the fraction.
    const std::string fraction = absl::StrCat(unit.nanoseconds + rest).substr(1);
    absl::StrAppend(&text, ".", fraction.substr(0, fraction.find_last_not_of('0') + 1));
  }
  return text.append(unit.name);
}

std::string FormatRoughly(Duration duration) {
  if (duration.count() == 0) return "0";
  const TimeUnit& unit = UnitFor(duration);
  const double value =
      static_cast<double>(duration.count()) / static_cast<double>(unit.nanoseconds);
  int decimals = 2;
  if (unit.nanoseconds == 1 || value >= 1000 || (unit.nanoseconds < kSecond && value >= 100)) {
    decimals = 0;
  } else if (unit.nanoseconds < kSecond && value >= 10) {
    decimals = 1;
  }
  return absl::StrFormat("%.*f", decimals, value).append(unit.name);
}

}  // namespace plugsched
