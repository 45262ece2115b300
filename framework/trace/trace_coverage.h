// Judges from a trace's events how much of the machine the trace covers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "framework/trace/trace_notes.h"

namespace plugsched {

class TraceCoverage {
 public:
  void Add(const KernelEvent& event);

  bool has_switches() const { return switches_ > 0; }

  // Decides whether CPUs with no events were off line, and notes if only some tasks were traced.
  // `length` is the time from the first event to the last.
  void Conclude(Duration length, TraceNotes& notes) const;

 private:
  void CountSilentCpus(Duration length, TraceNotes& notes) const;

  // The task that each CPU last switched to. A CPU with no events has no value.
  std::vector<std::optional<Tid>> running_;
  int64_t switches_ = 0;
  int64_t gaps_ = 0;  // switches away from a task that the CPU was not known to run
};

}  // namespace plugsched
