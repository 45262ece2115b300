// Reads the text that babeltrace 1 and 2 print for a kernel trace of LTTng's, or for a perf.data
// that was converted to CTF.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "framework/trace/event_sequence.h"
#include "framework/trace/trace_lines.h"

namespace plugsched {

bool IsLttngLine(std::string_view line);

absl::Status ScanLttngText(TraceLines& lines, EventSequence& events);

}  // namespace plugsched
