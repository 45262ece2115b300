// Refuses a trace from which nothing can be replayed, and says how to make a usable trace.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "framework/trace/history.h"
#include "framework/trace/trace_notes.h"
#include "framework/trace/trace_reader.h"

namespace plugsched {

absl::Status CheckUsable(const TraceNotes& notes, const RecordedHistory& history,
                         const TraceOptions& options, const std::string& file);

}  // namespace plugsched
