// Finds the pairs of threads in which one sends a request and then waits for the other's reply, and
// adds the requests and replies that left no event. Without them a replay lets a client run ahead
// of its server, or a server answer before it has been asked.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/trace/history.h"
#include "framework/trace/thread_past.h"

namespace plugsched {

// Two threads, one of which wakes the other.
struct ThreadPair {
  int sender = kNobody;
  int receiver = kNobody;
};

// What was inferred, and where the trace allows no inference.
struct Conversations {
  int64_t hidden = 0;  // the wake-ups that were added

  // The sender works on after a wake-up. Whatever more it sends meanwhile leaves no event.
  std::vector<ThreadPair> streams;
  // The sender was preempted at nearly every wake-up, so it may or may not wait for a reply.
  std::vector<ThreadPair> undecided;
};

// Call this after InferTimeouts.
Conversations InferConversations(RecordedHistory& history, ThreadPasts& pasts);

}  // namespace plugsched
