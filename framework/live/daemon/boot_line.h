// Finds the scheduler and its tunables on the kernel's boot line, /proc/cmdline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/model/setting.h"

namespace plugsched {

// The words of a boot line that may concern the daemon.
struct BootLine {
  std::optional<std::string> scheduler;  // the last cpusched=
  std::vector<Setting> dotted;  // every NAME.KEY=VALUE; most belong to the kernel's modules
};

// Splits the line as the kernel does: blanks inside quotes do not end a word, and the words after
// "--" belong to init and are ignored.
BootLine ParseBootLine(const std::string& text);

}  // namespace plugsched
