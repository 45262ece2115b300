// Reads the text that ftrace, trace-cmd and perf script print, also from a systrace page or a
// kernel log. Besides the events, it reads the lines about the machine and about lost events.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "framework/trace/event_sequence.h"
#include "framework/trace/trace_lines.h"

namespace plugsched {

bool IsHtml(std::string_view head);

// Whether the line is from dmesg, netconsole or syslog. Such a log may hold a console dump.
bool IsKernelLogLine(std::string_view line);

// `html` says that the text is a systrace page.
absl::Status ScanFtraceText(TraceLines& lines, bool html, EventSequence& events);

}  // namespace plugsched
