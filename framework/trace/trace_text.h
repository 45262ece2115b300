// Scans the lines of a trace. It strips any HTML wrapper and colour codes, reads the comments about
// the machine and about lost events, and passes on the scheduler events in time order.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/model/kernel_event.h"
#include "framework/os/text_stream.h"

namespace plugsched {

// What a scan found besides the events: facts about the machine, and signs of damage.
struct TraceNotes {
  TracedMachine machine;
  bool old_kernel = false;  // some line has a form that only kernels before 6.6 print
  int64_t lost_events = 0;  // a lower bound
  int64_t damaged_lines = 0;
  int64_t damaged_events = 0;  // damaged lines that name a scheduler event
  int64_t first_damaged_line = 0;
  int64_t misplaced_events = 0;  // events that were far out of time order
  std::string early_end;         // why reading stopped before the end of the trace, or ""
};

// Receives the events of a scan.
struct TraceListener {
  std::function<void(const KernelEvent&)> on_event;
  std::function<void(Cpu)> on_loss;  // this CPU lost events just before its next event
};

// Reads the whole trace. `file` is the name that errors give.
absl::StatusOr<TraceNotes> ScanTrace(TextStream& text, const std::string& file,
                                     const TraceListener& listener);

// Whether the text begins like a trace, even a trace with no events. It consumes nothing.
bool BeginsAsTrace(TextStream& text);

}  // namespace plugsched
