#include "framework/input/samples_reader.h"

#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// A comment has a blank after its #, unlike a spreadsheet's "#N/A", which must not pass unnoticed.
std::string CellIn(const std::string& line) {
  std::string cell = line.substr(0, (line + " ").find("# "));
  cell = Trimmed(cell.substr(0, cell.find_last_not_of(",; ") + 1));
  const bool is_quoted = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
  return is_quoted ? Trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

// Programs write measurements with exponents and with more digits than a nanosecond needs, so this
// rounds where ParseDuration would refuse.
std::optional<Duration> LengthIn(const std::string& cell, const std::string& unit) {
  const size_t number_end = cell.find_last_of("0123456789.") + 1;
  const std::string own_unit = cell.substr(number_end);
  const absl::StatusOr<Duration> one = ParseDuration("1 " + (own_unit.empty() ? unit : own_unit));
  double number = 0;
  if (!one.ok() || !absl::SimpleAtod(cell.substr(0, number_end), &number)) return std::nullopt;
  const double nanoseconds = number * static_cast<double>(one->count());
  if (nanoseconds < 0 || nanoseconds > static_cast<double>(kLongestRun.count()))
    return std::nullopt;
  return Duration(std::llround(nanoseconds));
}

}  // namespace

absl::StatusOr<std::vector<Duration>> ParseSampleLines(const std::string& text,
                                                       const std::string& unit,
                                                       const std::string& file, int64_t most) {
  std::vector<Duration> samples;
  Origin origin{file};
  bool may_be_heading = true;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++origin.line;
    const std::string cell = CellIn(PlainBlanks(std::string(line)));
    if (cell.empty()) continue;
    if (std::exchange(may_be_heading, false) && absl::ascii_isalpha(cell.front())) continue;
    const std::optional<Duration> length = LengthIn(cell, unit);
    if (!length) {
      return At(origin,
                BadInput("each line must hold one length from 0 to 500h, such as 2.5ms, with "
                         "no comma and no second column",
                         unit.empty() ? R"(; for plain numbers, write "samples FILE in us")" : ""));
    }
    if (std::ssize(samples) == most)
      return At(origin, BadInput("the workload passes the limit of ", kMaxSamples, " samples"));
    samples.push_back(*length);
  }
  if (samples.empty()) return At({file}, BadInput("it has no samples"));
  return samples;
}

}  // namespace plugsched
