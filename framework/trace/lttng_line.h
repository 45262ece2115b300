// Splits one line of babeltrace's text into its parts. A line looks like this:
//
//   [09:00:50.003000000] (+0.003000000) box sched_waking: { cpu_id = 0 }, { comm = "a", tid = 7 }
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace plugsched {

// The views point into the line.
struct LttngLine {
  std::string_view time;
  std::string_view delta;  // the time since the line before; it may be absent, or unknown
  std::string_view host;
  std::string_view event;
  std::string_view fields;
};

std::optional<LttngLine> SplitLttngLine(std::string_view text);

// The fields of an event. Its context comes first and its own fields last, so where two fields have
// the same key, the last is the one that counts.
class LttngFields {
 public:
  void Parse(std::string_view fields);

  std::optional<int64_t> Number(std::string_view key) const;
  std::optional<int64_t> FirstNumber(std::string_view key) const;
  std::string Text(std::string_view key) const;  // "" if there is no such string

 private:
  std::string_view Value(std::string_view key) const;

  std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

}  // namespace plugsched
