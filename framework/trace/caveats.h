// Words what had to be repaired, guessed or left out of a trace.
#pragma once

#include <vector>

#include "framework/model/fidelity.h"
#include "framework/trace/causes.h"
#include "framework/trace/history.h"
#include "framework/trace/trace_text.h"

namespace plugsched {

std::vector<Caveat> CaveatsOf(const TraceNotes& notes, const RecordedHistory& history,
                              const Guesses& guesses);

}  // namespace plugsched
