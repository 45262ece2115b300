// Decides which wake-ups came from the task in the line's header. When an interrupt wakes a task,
// that one is a bystander; but without flags interrupts do not show, and a soft interrupt may be
// the sender's own work, as on a loopback socket.
#pragma once

#include <cstdint>

#include "framework/trace/history.h"

namespace plugsched {

struct Guesses {
  int64_t believed = 0;
  int64_t doubted = 0;
};

// Sets `believed` in the actions, and turns waits for any child into joins. Counts only the
// wake-ups whose flags leave room for doubt.
Guesses JudgeWakes(RecordedHistory& history);

// By its name.
bool IsKernelThread(const RecordedThread& thread);

}  // namespace plugsched
