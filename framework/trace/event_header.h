// What comes before an event's name: who was on which CPU, when, and in what context.
#pragma once

#include <string_view>

#include "framework/trace/event_line.h"

namespace plugsched {

// Gives kEvent, kDamaged or kCounterClock; or kUnrelated if this is the text of another event.
LineKind ParseEventHeader(std::string_view text, EventLine& line);

}  // namespace plugsched
