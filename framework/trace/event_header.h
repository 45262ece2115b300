// Parses the part of a trace line before the event's name: the running thread, its CPU, the time,
// and the interrupt context.
#pragma once

#include <string_view>

#include "framework/trace/event_line.h"
#include "framework/trace/scanner.h"

namespace plugsched {

// Returns kEvent, kDamaged or kCounterClock. It returns kUnrelated if the text is no header, or if
// another event only quotes it.
LineKind ParseEventHeader(std::string_view text, EventLine& line);

// Consumes a time such as "1338.949337" from the end of the text. Returns kEvent, kDamaged, or
// kCounterClock if the number has no fraction.
LineKind TakeLastSeconds(Scanner& text, Time& time);

}  // namespace plugsched
