// Parses the part of a trace line before the event's name: the running thread, its CPU, the time,
// and the interrupt context.
#pragma once

#include <string_view>

#include "framework/trace/event_line.h"

namespace plugsched {

// Returns kEvent, kDamaged or kCounterClock. It returns kUnrelated if the text is no header, or if
// another event only quotes it.
LineKind ParseEventHeader(std::string_view text, EventLine& line);

}  // namespace plugsched
