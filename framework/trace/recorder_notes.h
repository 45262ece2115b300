// Reads the comments that `plugsched record` writes into a trace.
#pragma once

#include <string_view>

#include "framework/model/kernel_event.h"

namespace plugsched {

// Each of the recorder's comments begins with this.
inline constexpr std::string_view kRecorderComment = "# plugsched:";

// What the recorder's comments say, apart from the facts about the machine.
struct RecorderNotes {
  bool wrote_trace = false;
};

// Returns false if the comment is damaged.
bool ReadRecorderComment(std::string_view line, TracedMachine& machine, RecorderNotes& notes);

}  // namespace plugsched
