// The words of a kernel's command line that concern us.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/model/setting.h"

namespace plugsched {

struct BootLine {
  std::optional<std::string> scheduler;  // the last cpusched=
  std::vector<Setting> dotted;  // every NAME.KEY=VALUE; most belong to the kernel's modules
};

// As the kernel reads it: quotes keep blanks, and what follows "--" is for init.
BootLine ParseBootLine(const std::string& text);

}  // namespace plugsched
