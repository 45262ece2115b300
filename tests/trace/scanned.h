// Shows what the reader of a format delivers, before any of it becomes a workload.
#pragma once

#include <string>
#include <vector>

#include "framework/trace/trace_text.h"
#include "tests/trace/story.h"

namespace plugsched {

// Collects the events and the losses that it hears.
struct Scanned {
  TraceListener Listener() {
    return {[this](const KernelEvent& event) { events.push_back(event); },
            [this](Cpu cpu) { losses.push_back(cpu); }, [](const TraceNotes&) {}};
  }

  std::vector<KernelEvent> OfKind(KernelEvent::Kind kind) const {
    std::vector<KernelEvent> chosen = events;
    std::erase_if(chosen, [&](const KernelEvent& event) { return event.kind != kind; });
    return chosen;
  }

  std::vector<KernelEvent> events;
  std::vector<Cpu> losses;
  TraceNotes notes;
};

inline Scanned Scan(const std::string& bytes) {
  Scanned scanned;
  TextStream text(BytesSource(bytes));
  scanned.notes = Ok(ScanTrace(text, "trace", scanned.Listener()));
  return scanned;
}

inline absl::StatusOr<Workload> ReadBytes(const std::string& bytes) {
  return ReadWorkloadFile(ScratchFile(bytes).path());
}

inline Duration RunTimeOf(const Workload& workload, const std::string& task) {
  return TaskNamed(Ok(Simulate(workload, Ok(FindPlugin("round_robin")))), task).run;
}

inline std::string ModelOf(const Workload& workload) {
  return workload.fidelity.value_or(Fidelity()).scheduler;
}

}  // namespace plugsched
