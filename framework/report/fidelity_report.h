// Reports how closely the replay of a trace matches its recording.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/report/json.h"
#include "framework/report/table.h"

namespace plugsched {

// Returns the fidelity line with the doubts and caveats below it, or nothing if the workload is not
// a trace.
std::string FidelityText(const std::optional<Fidelity>& fidelity, size_t width);

// For a replay, returns FidelityText. If the replay is in doubt and `with_table` is set, the
// figures of the busiest tasks follow. For a recording, returns only what the trace lacks.
std::string TraceText(const RunResult& result, size_t width, bool with_table = true);

// If the result is that of a replay which is in doubt, returns a sentence that says why, and then
// `end`. Otherwise returns nothing.
std::string DoubtSentence(const RunResult& result, const char* end = "");

// The recorded and replayed figures of the busy tasks. The first row is the heading.
std::vector<Row> BusyTaskRows(const Fidelity& fidelity);

void WriteFidelity(JsonWriter& json, const Fidelity& fidelity);

}  // namespace plugsched
