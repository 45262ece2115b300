// Parses the lines of a trace that are not scheduler events, but say why a task slept, that it
// yielded, or that it was killed. They come from `plugsched record`, or from the kernel's
// tracepoints for system calls and signals, as ftrace, trace-cmd and perf print them.
#pragma once

#include <string_view>

#include "framework/trace/event_line.h"

namespace plugsched {

// These lines are optional, so a line that cannot be read is kUnrelated, and not damaged.
LineKind ParseCallLine(std::string_view text, EventLine& line);

}  // namespace plugsched
