// The way out for the events of every trace format. It makes sure that time never runs backwards,
// and counts the events whose times it had to change.
#pragma once

#include "framework/trace/trace_coverage.h"
#include "framework/trace/trace_notes.h"

namespace plugsched {

class EventSequence {
 public:
  explicit EventSequence(const TraceListener& listener) : listener_(listener) {}

  // Takes the contents of `event`, and leaves those of an older event in it, so that no string is
  // copied. Returns false, and drops the event, if it is later than any run can last.
  bool Add(KernelEvent& event);

  // Says that this CPU lost events just before its next event.
  void AddLoss(Cpu cpu);

  // Delivers the last event, and completes the notes.
  void Finish();

  TraceNotes& notes() { return notes_; }
  bool has_events() const { return has_events_; }
  bool has_switches() const { return coverage_.has_switches(); }

 private:
  void DeliverHeldEvent();

  const TraceListener& listener_;
  TraceNotes notes_;
  TraceCoverage coverage_;
  KernelEvent held_;
  bool holding_ = false;
  bool has_events_ = false;
  Time earliest_ = kNever;
  Time latest_{};
};

}  // namespace plugsched
