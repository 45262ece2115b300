// Works out what the threads of a trace were really waiting for, and says what had to be guessed.
#pragma once

#include "framework/model/fidelity.h"
#include "framework/trace/history.h"

namespace plugsched {

// Call this after AttributeWakeups. It changes the threads' actions, and adds caveats and doubts.
void InferWaits(RecordedHistory& history, Fidelity& fidelity);

}  // namespace plugsched
