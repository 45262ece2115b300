// Parses the written forms of a cgroup's path, of its settings and of the real-time limit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/cgroup.h"

namespace plugsched {

// Parses "/web/api". The result has no slash at its end.
absl::StatusOr<std::string> ParseCgroupPath(const std::string& text);

// Whether the text is a word for "no limit", such as "max" or "none".
bool MeansNoLimit(const std::string& text);

// These two parse "50ms / 100ms", or the kernel's "50000 100000" in microseconds. They return
// nullopt for no limit.
absl::StatusOr<std::optional<Bandwidth>> ParseCpuMax(const std::string& text);
absl::StatusOr<std::optional<Bandwidth>> ParseRealtimeLimit(const std::string& text);

// Parses a length, or "none", which gives 0.
absl::StatusOr<Duration> ParseBurst(const std::string& text);

// Parses "true", "on" or "1", and their opposites. No text at all means true, as in the what-if
// '/batch: idle'.
absl::StatusOr<bool> ParseSwitch(const std::string& text);

// These are weight, idle, max, burst and cpus.
std::vector<std::string> CgroupSettingNames();
bool IsCgroupSetting(const std::string& name);

// Changes one setting, and drops any other that the new value rules out, as `idle` does a weight.
// `max` also takes a quota alone, and then keeps its period. The burst is not checked here.
absl::Status SetCgroupSetting(const std::string& name, const std::string& text, CgroupSpec& cgroup);

}  // namespace plugsched
