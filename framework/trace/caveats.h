// Builds a trace's caveats: the list that tells the user what was repaired, guessed or left out in
// reading the trace.
#pragma once

#include <vector>

#include "framework/model/fidelity.h"
#include "framework/trace/history.h"
#include "framework/trace/trace_notes.h"
#include "framework/trace/wakeup_causes.h"

namespace plugsched {

std::vector<Caveat> CaveatsOf(const TraceNotes& notes, const RecordedHistory& history,
                              const WakeupGuesses& guesses);

}  // namespace plugsched
