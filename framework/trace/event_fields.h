// Decodes the fields of Linux's tracepoints, for the formats that store the kernel's raw values.
#pragma once

#include <cstdint>
#include <string_view>

#include "framework/model/kernel_event.h"
#include "framework/model/machine.h"

namespace plugsched {

// The name that a task gets when it executes this file.
constexpr std::string_view NameAfterExec(std::string_view path) {
  constexpr size_t kLongestName = 15;
  return path.substr(path.rfind('/') + 1, kLongestName);
}

constexpr Cpu CpuOrNone(int64_t number) {
  return number >= 0 && number < kMaxCpus ? static_cast<Cpu>(number) : kNoCpu;
}

}  // namespace plugsched
