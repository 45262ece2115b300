// Decides which wake-ups were caused by the task that was running, which the event's header names.
// If an interrupt wakes a task, the running task is only a bystander. Two cases need a guess: a
// trace without interrupt flags does not show interrupts, and a soft interrupt may be the running
// task's own work, as when it sends on a loopback socket.
#pragma once

#include <cstdint>

#include "framework/trace/history.h"

namespace plugsched {

// How many wake-ups were guessed to come from each source.
struct WakeupGuesses {
  int64_t from_task = 0;
  int64_t from_interrupt = 0;
};

// Sets `causal` in the actions, and turns each wait for any child into a join. The result counts
// only the wake-ups whose cause had to be guessed.
WakeupGuesses AttributeWakeups(RecordedHistory& history);

// Judges by the thread's name.
bool IsKernelThread(const RecordedThread& thread);

}  // namespace plugsched
