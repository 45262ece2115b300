#include "framework/input/values.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

absl::StatusOr<Duration> ParseMargin(const std::string& text, Duration middle) {
  if (!text.ends_with('%')) return ParseDuration(text);
  double percent = 0;
  if (!absl::SimpleAtod(text.substr(0, text.size() - 1), &percent) || std::isnan(percent) ||
      percent < 0 || percent > 100) {
    return BadInput(Quoted(text), " is not a percentage from 0% to 100%");
  }
  return Duration(std::llround(static_cast<double>(middle.count()) * percent / 100));
}

// A length that has a second number, such as "1ms-5ms" or "1 to 5ms", was probably meant as a
// range.
absl::StatusOr<Duration> ParseMiddle(const std::string& text) {
  absl::StatusOr<Duration> length = ParseDuration(text);
  const size_t first_end = text.find_first_not_of("0123456789._,", 1);
  if (length.ok() || text.find_first_of("0123456789", first_end) == std::string::npos)
    return length;
  return BadInput(length.status().message(), "; a range is 1ms..5ms");
}

absl::StatusOr<Policy> ParseDeadlinePolicy(const std::vector<std::string>& words) {
  if (words.size() != 4) {
    return BadInput("the policy deadline takes a runtime, a deadline and a period, as in ",
                    "\"deadline 2ms 10ms 10ms\"");
  }
  Policy policy{PS_POLICY_DEADLINE};
  PS_ASSIGN_OR_RETURN(policy.reservation.runtime, ParseDuration(words[1]));
  PS_ASSIGN_OR_RETURN(policy.reservation.deadline, ParseDuration(words[2]));
  PS_ASSIGN_OR_RETURN(policy.reservation.period, ParseDuration(words[3]));
  PS_RETURN_IF_ERROR(CheckReservation(policy.reservation));
  return policy;
}

}  // namespace

absl::Status CheckRange(const std::string& what, int64_t value, int64_t min, int64_t max) {
  if (value >= min && value <= max) return absl::OkStatus();
  return BadInput(what, " ", value, " is out of range; use ", min, " to ", max);
}

absl::StatusOr<int64_t> ParseIntegerIn(const std::string& what, const std::string& text,
                                       int64_t min, int64_t max) {
  const std::optional<int64_t> value = ParseInteger(text);
  if (!value) {
    return BadInput(what, " must be a whole number from ", min, " to ", max, ", not ",
                    Quoted(text));
  }
  PS_RETURN_IF_ERROR(CheckRange(what, *value, min, max));
  return *value;
}

absl::StatusOr<size_t> FindRangeDots(const std::string& text) {
  if (text.find("...") == std::string::npos && text.find("\u2026") == std::string::npos)
    return text.find("..");
  return BadInput("the range ", Quoted(Trimmed(text)), " has three dots; write two");
}

absl::StatusOr<Span> ParseSpan(const std::string& text) {
  const std::string tidy = absl::StrReplaceAll(Trimmed(text), {{"\u00b1", "+-"}, {"+/-", "+-"}});
  if (Lowercase(tidy).starts_with("exp ")) {
    PS_ASSIGN_OR_RETURN(const Duration mean, ParseDuration(Trimmed(tidy.substr(4))));
    return Span{mean, mean, true};
  }
  PS_ASSIGN_OR_RETURN(const size_t dots, FindRangeDots(tidy));
  if (dots != std::string::npos) {
    PS_ASSIGN_OR_RETURN(const Duration low, ParseDuration(Trimmed(tidy.substr(0, dots))));
    PS_ASSIGN_OR_RETURN(const Duration high, ParseDuration(Trimmed(tidy.substr(dots + 2))));
    if (low > high) return BadInput("the range ", Quoted(text), " is backwards");
    return Span{low, high};
  }
  const size_t sign = tidy.find("+-");
  PS_ASSIGN_OR_RETURN(const Duration middle, ParseMiddle(Trimmed(tidy.substr(0, sign))));
  if (sign == std::string::npos) return Span::Exactly(middle);
  PS_ASSIGN_OR_RETURN(const Duration margin, ParseMargin(Trimmed(tidy.substr(sign + 2)), middle));
  if (margin > middle) return BadInput(Quoted(text), " could be negative");
  return Span{middle - margin, middle + margin};
}

absl::StatusOr<std::vector<Cpu>> ParseCpuList(const std::string& text) {
  std::vector<Cpu> cpus;
  if (Lowercase(Trimmed(text)) == "all") return cpus;
  CpuSet named(kMaxCpus);
  const std::vector<std::string> ranges = absl::StrSplit(text, ',');
  for (const std::string& range : ranges) {
    const std::vector<std::string> ends = absl::StrSplit(range, absl::MaxSplits('-', 1));
    if (!ParseInteger(ends.front()) || !ParseInteger(ends.back())) {
      return BadInput(Quoted(text), " is not a list of CPUs, such as 0-3,6 or all");
    }
    PS_ASSIGN_OR_RETURN(const int64_t first, ParseIntegerIn("CPU", ends.front(), 0, kMaxCpus - 1));
    PS_ASSIGN_OR_RETURN(const int64_t last,
                        ParseIntegerIn("CPU", ends.back(), first, kMaxCpus - 1));
    for (auto cpu = static_cast<Cpu>(first); cpu <= last; ++cpu) named.Add(cpu);
  }
  for (const Cpu cpu : named) cpus.push_back(cpu);
  return cpus;
}

absl::StatusOr<Policy> ParsePolicy(const std::string& text) {
  const std::vector<std::string> words = Words(Lowercase(text));
  const std::string name = words.empty() ? "" : words.front();
  std::vector<std::string> names;
  for (const ps_policy kind : {PS_POLICY_NORMAL, PS_POLICY_BATCH, PS_POLICY_IDLE, PS_POLICY_FIFO,
                               PS_POLICY_ROUND_ROBIN, PS_POLICY_DEADLINE}) {
    if (names.emplace_back(PolicyName(kind)) != name) continue;
    if (kind == PS_POLICY_DEADLINE) return ParseDeadlinePolicy(words);
    if (!Policy{kind}.realtime()) {
      if (words.size() > 1) return BadInput("the policy ", name, " takes no priority; use nice");
      return Policy{kind};
    }
    if (words.size() != 2) {
      return BadInput("the policy ", name, " takes a priority from 1 to 99, as in \"", name,
                      " 10\"");
    }
    PS_ASSIGN_OR_RETURN(const int64_t priority,
                        ParseIntegerIn("the priority", words[1], 1, kTopRealtimePriority));
    return Policy{kind, static_cast<int>(priority)};
  }
  return BadInput(Unknown("policy", name, names));
}

std::vector<std::string> Words(const std::string& text) {
  return absl::StrSplit(PlainBlanks(text), absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

}  // namespace plugsched
