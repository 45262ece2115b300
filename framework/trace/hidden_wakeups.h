// A trace shows a message from one thread to another only if the receiver was asleep. If the
// receiver was waiting for a CPU, there is no event, although under another scheduler it would have
// had to wait for the message. This adds such hidden wake-ups to a history.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "framework/trace/history.h"

namespace plugsched {

// Collects hidden wake-ups, and then inserts them all among the threads' actions. A place is an
// amount of CPU time, as in ThreadPast.
//
// The caller must make sure that the waker reached its place before the sleeper went on from its
// own. A thread then still depends only on earlier events, so a replay cannot deadlock.
class HiddenWakeups {
 public:
  explicit HiddenWakeups(RecordedHistory& history) : history_(history) {}

  // Returns false, and adds nothing, if the sleeper can no longer wait at that place.
  bool Add(int waker, Duration wakes_at, int sleeper, Duration waits_at);

  // Adds only the waker's half, for a sleep that the sleeper's actions already have.
  void AddWake(int waker, Duration wakes_at, int sleeper);

  void Insert();

 private:
  struct Placed {
    Duration place{};
    ThreadAction action;
  };

  RecordedHistory& history_;
  std::map<int, std::vector<Placed>> pending_;  // by thread
};

}  // namespace plugsched
