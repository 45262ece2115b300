// Chooses the plugin and the tick rate that model the kernel on which a trace was recorded.
#pragma once

#include "framework/model/workload.h"
#include "framework/trace/history.h"
#include "framework/trace/trace_notes.h"

namespace plugsched {

// It also adds the caveats and doubts of the format's reader to `fidelity`.
void SetKernel(const TraceNotes& notes, const RecordedHistory& history, Workload& workload,
               Fidelity& fidelity);

}  // namespace plugsched
