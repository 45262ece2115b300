// Finds the pairs of threads in which one sends a request and then waits for the other's reply, and
// adds the requests and replies that left no event. Without them a replay lets a client run ahead
// of its server, or a server answer before it has been asked.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/trace/history.h"
#include "framework/trace/thread_past.h"

namespace plugsched {

struct ConversationCounts {
  int64_t hidden = 0;  // the wake-ups that were added

  // A thread that was preempted nearly every time that it woke another, so that the trace does not
  // show whether it waits for a reply.
  struct Undecided {
    int sender = kNobody;
    int receiver = kNobody;
    int64_t messages = 0;
  };
  Undecided undecided;  // the pair with the most such messages
};

// Call this after InferTimeouts.
ConversationCounts InferConversations(RecordedHistory& history, ThreadPasts& pasts);

}  // namespace plugsched
