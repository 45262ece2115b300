// The version of a Linux kernel, which decides the plugin that models it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "framework/model/text.h"

namespace plugsched {

using LinuxVersion = std::pair<int64_t, int64_t>;

inline constexpr LinuxVersion kFirstLinuxWithEevdf{6, 6};

// Reads the first two numbers of a release such as "6.12.9-amd64".
inline std::optional<LinuxVersion> LinuxVersionOf(const std::string& release) {
  std::vector<std::string> parts = absl::StrSplit(release, '.');
  parts.resize(2);
  const std::optional<int64_t> major = ParseInteger(parts[0]);
  const std::optional<int64_t> minor =
      ParseInteger(parts[1].substr(0, parts[1].find_first_not_of("0123456789")));
  if (!major || !minor) return std::nullopt;
  return LinuxVersion(*major, *minor);
}

}  // namespace plugsched
