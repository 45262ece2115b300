// Decodes the fields of Linux's tracepoints, for the formats that store the kernel's raw values.
#pragma once

#include <cstdint>
#include <string_view>

#include "framework/model/kernel_event.h"
#include "framework/model/machine.h"

namespace plugsched {

// Decodes common_flags, which every ftrace event has.
constexpr KernelEvent::Context ContextOfFlags(uint64_t flags) {
  using enum KernelEvent::Context;
  constexpr uint64_t kHardInterruptOrNmi = 0x08 | 0x40;
  constexpr uint64_t kSoftInterruptBit = 0x10;
  if ((flags & kHardInterruptOrNmi) != 0) return kHardInterrupt;
  return (flags & kSoftInterruptBit) != 0 ? kSoftInterrupt : kTask;
}

// The name that a task gets when it executes this file.
constexpr std::string_view NameAfterExec(std::string_view path) {
  constexpr size_t kLongestName = 15;
  return path.substr(path.rfind('/') + 1, kLongestName);
}

constexpr Cpu CpuOrNone(int64_t number) {
  return number >= 0 && number < kMaxCpus ? static_cast<Cpu>(number) : kNoCpu;
}

}  // namespace plugsched
