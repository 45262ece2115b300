// What the reader of any trace format delivers: a stream of events, and notes about the whole.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "framework/model/fidelity.h"
#include "framework/model/kernel_event.h"
#include "framework/trace/recorder_notes.h"

namespace plugsched {

// What a scan found besides the events: facts about the machine, and signs of damage.
struct TraceNotes {
  TracedMachine machine;
  RecorderNotes recorder;
  bool old_kernel = false;  // some line has a form that only kernels before 6.6 print
  int64_t lost_events = 0;  // a lower bound
  int64_t damaged_lines = 0;
  int64_t damaged_events = 0;  // damaged lines that name a scheduler event
  int64_t first_damaged_line = 0;
  int64_t misplaced_events = 0;  // events that were far out of time order
  std::string early_end;         // why reading stopped before the end of the trace, or ""

  int configured_cpus = 0;      // a stated count that includes the CPUs that were off line
  std::string scheduler;        // the plugin that models the traced kernel, if that is not Linux
  std::vector<Caveat> caveats;  // what the reader of this format had to guess or to skip
  std::vector<Caveat> doubts;   // those of its guesses on which no verdict should rest
};

// Receives the events of a scan.
struct TraceListener {
  std::function<void(const KernelEvent&)> on_event;
  std::function<void(Cpu)> on_loss;  // this CPU lost events just before its next event
  std::function<void(const TraceNotes&)> on_header;  // called once, before the first event
};

}  // namespace plugsched
