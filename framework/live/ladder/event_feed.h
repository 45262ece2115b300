// The scheduler events that the ladder needs, from all CPUs, in order of time.
#pragma once

#include <poll.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "framework/live/perf/sched_events.h"

namespace plugsched {

class EventFeed {
 public:
  struct Item {
    PerfRecord record;           // without its raw bytes
    KernelEvent event;           // of the kind kOther for a fork or a loss
    Tid repinned = kUnknownTid;  // its affinity has been set, by the record's thread
  };

  static absl::StatusOr<EventFeed> Open(const std::vector<Cpu>& governed, size_t ring_bytes);

  // Sleeps until something urgent happens, one of `others` is readable, or `until`. Gives all that
  // happened up to the time that it returns.
  Time Await(Time until, std::span<pollfd> others, std::vector<Item>& items);

 private:
  absl::Status Watch(PerfRing& ring, bool governed) const;
  void FindAffinityCalls();
  Tid FollowAffinityCall(const PerfRecord& record);

  SchedEvents events_;
  std::vector<PerfRing> rings_;
  std::vector<pollfd> watched_;
  std::string bytes_;
  std::vector<Item> early_;
  Tracepoint affinity_call_;  // its id is 0 if it is not watched
  Tracepoint affinity_return_;
  std::map<Tid, Tid> affinity_targets_;  // by caller
};

}  // namespace plugsched
