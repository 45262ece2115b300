// The text of a trace as a whole: its wrapping, its remarks on the machine and on lost events, and
// its events in order of time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/model/kernel_event.h"
#include "framework/os/text_stream.h"

namespace plugsched {

struct TraceNotes {
  TracedMachine machine;
  bool old_kernel = false;
  int64_t lost_events = 0;  // at least
  int64_t damaged_lines = 0;
  int64_t damaged_events = 0;  // those of them that name a scheduler event
  int64_t first_damaged_line = 0;
  int64_t misplaced_events = 0;  // far out of order
  std::string early_end;
};

struct TraceListener {
  std::function<void(const KernelEvent&)> on_event;
  std::function<void(Cpu)> on_loss;  // of events on this CPU, just before its next
};

absl::StatusOr<TraceNotes> ScanTrace(TextStream& text, const std::string& file,
                                     const TraceListener& listener);

// Whether the text begins as a trace does, even one with no events.
bool BeginsAsTrace(TextStream& text);

}  // namespace plugsched
