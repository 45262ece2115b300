// Measures what really ran on the controlled CPUs.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/model/control.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

// Compares the kernel's context switches with the plugin's choices. The comparison gives each
// thread's real CPU time, and the figures in Control. A stint is the time between two switches.
class CpuAccounting {
 public:
  // What ran during a stint. kThread is a controlled thread.
  enum class Occupant : uint8_t { kNobody, kThread, kSupervisor, kSpinner, kOutsider };

  CpuAccounting(size_t cpus, Time start) : cpus_(cpus, {.since = start}) {}

  // Records that `cpu` should run `thread` from `now` on, because of an event at the time `cause`.
  void RecordChoice(Cpu cpu, Tid thread, Time cause, Time now);

  // Records a context switch at `time`, which ended the occupant's stint.
  void RecordSwitch(Cpu cpu, Time time, Occupant occupant, Tid thread);

  // Records that events were lost, so the CPU's present stint is of unknown length and is not
  // counted.
  void RecordLoss(Cpu cpu) { cpus_[cpu].since = kNever; }

  Duration CpuTimeOf(Tid thread, Time now) const;
  void Forget(Tid thread) { cpu_times_.erase(thread); }
  Control Measures() const;

 private:
  // An interval for which a thread was the plugin's choice.
  struct Choice {
    Tid thread;
    Time from;
    Time until;
    Time cause;  // when the event behind the choice happened; kNever once its latency is counted
  };
  // What is needed to account for one CPU's present stint when that stint ends.
  struct CpuRecord {
    Time since{};                 // the start of the present stint
    std::vector<Choice> choices;  // the choices that may overlap the present stint
  };

  std::vector<CpuRecord> cpus_;
  absl::flat_hash_map<Tid, Duration> cpu_times_;
  Control control_;
  LatencyHistogram latencies_;
};

}  // namespace plugsched
