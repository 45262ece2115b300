#include "framework/input/cgroup_values.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "framework/input/values.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// The two halves of "50ms / 100ms", "50ms 100ms" or "50000 100000", or nothing if there are not
// two.
std::vector<std::string> Halves(const std::string& text) {
  std::vector<std::string> halves = absl::StrSplit(text, '/');
  if (halves.size() == 2) return {Trimmed(halves[0]), Trimmed(halves[1])};
  if (halves.size() > 2) return {};
  halves = Words(text);
  if (halves.size() != 2 || !absl::ascii_isdigit(halves[1].front())) return {};
  if (ParseInteger(halves[0]) && ParseInteger(halves[1])) {
    for (std::string& half : halves) half += "us";
  }
  return halves;
}

// The quota that Docker's "1.5", systemd's "150%", Kubernetes' "1500m", the kernel's "150000" or
// "150ms" stands for, in a period of the default length.
std::optional<Duration> QuotaMeantBy(std::string text) {
  constexpr double kLeastMicroseconds = 1000;
  if (const absl::StatusOr<Duration> length = ParseDuration(text); length.ok()) return *length;
  const double per_cpu = text.ends_with('%') ? 100 : text.ends_with('m') ? 1000 : 1;
  if (per_cpu != 1) text.pop_back();
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || std::isnan(number) || number <= 0 || number >= 1e9)
    return std::nullopt;
  if (per_cpu == 1 && number >= kLeastMicroseconds) return Duration(std::llround(number * 1000));
  return Duration(
      std::llround(number / per_cpu * static_cast<double>(kDefaultQuotaPeriod.count())));
}

std::string CpuMaxAdvice(const std::string& text) {
  const std::optional<Duration> quota = QuotaMeantBy(Trimmed(text));
  if (!quota || !CheckCpuMax({*quota, kDefaultQuotaPeriod}).ok())
    return "write both, as in \"50ms / 100ms\", or \"max\" for no limit";
  const double cpus =
      static_cast<double>(quota->count()) / static_cast<double>(kDefaultQuotaPeriod.count());
  return absl::StrCat("for the time of ", cpus, cpus == 1 ? " CPU" : " CPUs", ", write ",
                      Quoted(Bandwidth{*quota, kDefaultQuotaPeriod}.Text()));
}

// `expected` ends the error for text that does not have two halves.
absl::StatusOr<std::optional<Bandwidth>> ParseBandwidth(const std::string& text,
                                                        const std::string& expected) {
  if (MeansNoLimit(text)) return std::nullopt;
  const std::vector<std::string> halves = Halves(text);
  if (halves.empty()) return BadInput(Quoted(text), " is not ", expected);
  Bandwidth bandwidth;
  PS_ASSIGN_OR_RETURN(bandwidth.quota, ParseDuration(halves[0]));
  PS_ASSIGN_OR_RETURN(bandwidth.period, ParseDuration(halves[1]));
  return bandwidth;
}

}  // namespace

absl::StatusOr<std::string> ParseCgroupPath(const std::string& text) {
  std::string path = Trimmed(text);
  if (path.size() > 1 && path.ends_with('/') && !path.ends_with("//")) path.pop_back();
  PS_RETURN_IF_ERROR(CheckCgroupPath(path));
  return path;
}

bool MeansNoLimit(const std::string& text) {
  const auto is_word = [](const std::string& word) {
    return word == "max" || word == "none" || word == "off" || word == "unlimited" || word == "-1";
  };
  const std::string tidy = Lowercase(Trimmed(text));
  if (is_word(tidy)) return true;
  // The kernel shows a period even when there is no limit, as in "max 100000".
  const std::vector<std::string> parts =
      absl::StrSplit(tidy, absl::ByAnyChar(" /"), absl::SkipEmpty());
  return parts.size() == 2 && is_word(parts[0]) &&
         (ParseInteger(parts[1]) || ParseDuration(parts[1]).ok());
}

absl::StatusOr<std::optional<Bandwidth>> ParseCpuMax(const std::string& text) {
  PS_ASSIGN_OR_RETURN(const std::optional<Bandwidth> max,
                      ParseBandwidth(text, "a quota and a period; " + CpuMaxAdvice(text)));
  if (max) PS_RETURN_IF_ERROR(CheckCpuMax(*max));
  return max;
}

absl::StatusOr<std::optional<Bandwidth>> ParseRealtimeLimit(const std::string& text) {
  PS_ASSIGN_OR_RETURN(
      const std::optional<Bandwidth> limit,
      ParseBandwidth(text, "a runtime and a period, such as Linux's default \"950ms / 1s\""));
  if (limit) PS_RETURN_IF_ERROR(CheckRealtimeLimit(*limit));
  return limit;
}

absl::StatusOr<Duration> ParseBurst(const std::string& text) {
  return Lowercase(Trimmed(text)) == "none" ? Duration(0) : ParseDuration(text);
}

absl::StatusOr<bool> ParseSwitch(const std::string& text) {
  const std::string word = Lowercase(Trimmed(text));
  if (word.empty() || word == "true" || word == "on" || word == "1") return true;
  if (word == "false" || word == "off" || word == "0") return false;
  return BadInput(Quoted(text), " is neither true nor false");
}

std::vector<std::string> CgroupSettingNames() { return {"weight", "idle", "max", "burst", "cpus"}; }

bool IsCgroupSetting(const std::string& name) {
  return std::ranges::count(CgroupSettingNames(), name) > 0;
}

absl::Status SetCgroupSetting(const std::string& name, const std::string& text,
                              CgroupSpec& cgroup) {
  if (name == "weight") {
    PS_ASSIGN_OR_RETURN(const int64_t weight, ParseIntegerIn("weight", text, 1, kMaxCgroupWeight));
    cgroup.weight = static_cast<int>(weight);
    cgroup.idle = false;
  } else if (name == "idle") {
    PS_ASSIGN_OR_RETURN(cgroup.idle, ParseSwitch(text));
    if (cgroup.idle) cgroup.weight = kDefaultCgroupWeight;
  } else if (name == "max") {
    const Duration period = cgroup.max ? cgroup.max->period : kDefaultQuotaPeriod;
    PS_ASSIGN_OR_RETURN(
        cgroup.max,
        ParseCpuMax(ParseDuration(text).ok() ? text + "/" + FormatDuration(period) : text));
    if (!cgroup.max) cgroup.burst = {};
  } else if (name == "burst") {
    PS_ASSIGN_OR_RETURN(cgroup.burst, ParseBurst(text));
  } else if (name == "cpus") {
    PS_ASSIGN_OR_RETURN(cgroup.cpus, ParseCpuList(text));
    cgroup.cpus_line = 0;
  } else {
    return BadInput(Unknown("setting", name, CgroupSettingNames()));
  }
  return absl::OkStatus();
}

}  // namespace plugsched
