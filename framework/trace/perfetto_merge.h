// Merges the bundles of a Perfetto trace into time order, and fills in what their events leave out:
// the task that was running, its name, and its process.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/trace/event_sequence.h"
#include "framework/trace/perfetto_bundle.h"

namespace plugsched {

class PerfettoMerge {
 public:
  // It holds at most twice `window` events, and one bundle.
  PerfettoMerge(const NameTable& names, size_t window, EventSequence& events)
      : names_(names), window_(window), events_(events) {}

  void Add(PerfettoBundle bundle);

  // Says that a bundle is missing, which may have been any CPU's.
  void AddLoss();

  // Takes a thread from one of the trace's lists of processes.
  void AddThread(Tid tid, Tid process, NameTable::Id name);

  void Finish() { DeliverAllBut(0); }

 private:
  struct Thread {
    NameTable::Id name = NameTable::kNoName;
    Tid process = kUnknownTid;
    bool newborn = false;  // it was forked, and has not run yet
  };
  struct Processor {
    bool has_bundles = false;
    bool lost_events = false;   // its next event in the file comes after a loss
    Tid running = kUnknownTid;  // as of the last event that was delivered
  };

  void DeliverAllBut(size_t kept);
  void Deliver(PerfettoEvent event);

  // Returns false if the fork is already known, because the trace has two events for each fork.
  bool NoteFork(const PerfettoEvent& event);

  void Describe(const PerfettoEvent::Task& task, TracedTask& traced);
  KernelEvent::State StateOf(uint16_t bits);

  const NameTable& names_;
  size_t window_;
  EventSequence& events_;
  std::vector<PerfettoEvent> waiting_;
  std::vector<Processor> cpus_;
  absl::flat_hash_map<Tid, Thread> threads_;
  KernelEvent delivered_;
};

}  // namespace plugsched
