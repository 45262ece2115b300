// Recognises the format of a trace, and has the reader of that format pass on the scheduler events
// in time order.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "framework/os/text_stream.h"
#include "framework/trace/trace_notes.h"

namespace plugsched {

// Reads the whole trace. `file` is the name that errors give.
absl::StatusOr<TraceNotes> ScanTrace(TextStream& text, const std::string& file,
                                     const TraceListener& listener);

// Whether the file begins like a trace, even a trace with no events. It consumes nothing.
bool BeginsAsTrace(TextStream& text);

}  // namespace plugsched
