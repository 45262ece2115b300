// Parses one line of ftrace, trace-cmd, perf script or systrace text. A task's name may contain any
// character, so the parser matches the fixed text around names instead of splitting the line.
#pragma once

#include <cstdint>
#include <string_view>

#include "framework/model/kernel_event.h"

namespace plugsched {

// What a line turned out to be.
enum class LineKind : uint8_t {
  kEvent,
  kUnrelated,
  kDamaged,       // it names a scheduler event, but cannot be read
  kCounterClock,  // its timestamp is a counter, with no unit
};

// A parsed line.
struct EventLine {
  KernelEvent event;
  bool old_kernel = false;  // the line has a form that kernels had dropped by 6.6
};

// `line` is filled in only for kEvent.
LineKind ParseEventLine(std::string_view text, EventLine& line);

}  // namespace plugsched
