// Matches the recorder's notes on settings with the threads of a trace.
#pragma once

#include <vector>

#include "framework/trace/history.h"
#include "framework/trace/recorder_notes.h"

namespace plugsched {

// The settings that one thread had, in order. The first hold from the thread's start.
struct SettingsTimeline {
  std::vector<SettingsNote> notes;  // empty if nothing is known
  bool inherited = false;  // the thread was never read, and is assumed to be like its parent
};

// Returns a timeline for each of the history's threads. Those that are not replayed get none.
std::vector<SettingsTimeline> TimelinesOf(const RecorderNotes& notes,
                                          const RecordedHistory& history);

}  // namespace plugsched
