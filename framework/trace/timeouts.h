// Tells a wait that timed out from a sleep that the program wanted. How often a wait times out
// depends on how long the scheduler keeps its partner from answering, so a replay must not keep
// those timeouts. A wait that timed out and was resumed becomes one wait, for whatever finally
// ended it, with a timeout and a chore.
#pragma once

#include <cstdint>

#include "framework/trace/history.h"
#include "framework/trace/thread_past.h"

namespace plugsched {

// How many sleeps were taken for timeouts.
struct TimeoutCounts {
  int64_t known = 0;  // the trace names the system call
  int64_t guessed = 0;
};

// Call this after AttributeWakeups. It marks the timeouts as `resumed` or `causal`, and sets
// RecordedThread::chore and the timeouts of the waits.
TimeoutCounts InferTimeouts(RecordedHistory& history, ThreadPasts& pasts);

}  // namespace plugsched
