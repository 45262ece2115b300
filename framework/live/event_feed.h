// The scheduler events that the ladder needs, from all CPUs, in order of time.
#pragma once

#include <poll.h>

#include <span>
#include <string>
#include <vector>

#include "framework/live/sched_events.h"

namespace plugsched {

class EventFeed {
 public:
  struct Item {
    PerfRecord record;  // without its raw bytes
    KernelEvent event;  // of the kind kOther for a fork or a loss
  };

  static absl::StatusOr<EventFeed> Open(const std::vector<Cpu>& governed, size_t ring_bytes);

  // Sleeps until something urgent happens, one of `others` is readable, or `until`. Gives all that
  // happened up to the time that it returns.
  Time Await(Time until, std::span<pollfd> others, std::vector<Item>& items);

 private:
  absl::Status Watch(PerfRing& ring, bool governed) const;

  SchedEvents events_;
  std::vector<PerfRing> rings_;
  std::vector<pollfd> watched_;
  std::string bytes_;
  std::vector<Item> early_;
};

}  // namespace plugsched
