// Reads FreeBSD's scheduler traces: the output of `ktrdump -ct`, and that of the DTrace script
// schedgraph.d, before or after make_ktr.sh. A line looks like this:
//
//   8812  2 91827364554321 KTRGRAPH group:"thread", id:"cc tid 100231", state:"running",
//   attributes: prio:172
//
// The newest record usually comes first, so all records are held in memory until the file ends.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "framework/trace/event_sequence.h"
#include "framework/trace/trace_lines.h"

namespace plugsched {

// Whether the line is a record, or ktrdump's heading.
bool IsKtrLine(std::string_view line);

absl::Status ScanKtrText(TraceLines& lines, EventSequence& events);

}  // namespace plugsched
