// Keeps a recording cheap on a CPU that switches tasks very often. There it records the kernel's
// stacks, the ends of wake-ups and the timeouts of sockets only now and then. It never leaves out a
// switch, the start of a wake-up or the expiry of a timer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "framework/live/perf/event_decoder.h"

namespace plugsched {

// Governs one CPU.
class DetailGovernor {
 public:
  // Adds the tracepoints that it governs to the ring, in full detail.
  absl::Status AddTracepoints(const EventDecoder& decoder, PerfRing& ring);

  // Takes the records that have come since the last call, and changes the detail if need be.
  void Adjust(const EventDecoder& decoder, std::string_view records, Time now, PerfRing& ring);

  int64_t brief_switches() const { return brief_switches_; }  // those recorded without detail

 private:
  void SetDetail(bool full, PerfRing& ring);

  size_t brief_event_ = 0;  // an index in the ring; the detailed events follow it
  bool full_ = true;
  Time period_start_{};
  int64_t switches_ = 0;  // since `period_start_`
  Time full_until_{};
  Time next_sample_{};
  int64_t brief_switches_ = 0;
};

}  // namespace plugsched
