// Who really had the governed CPUs, by the kernel's own record of its switches.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/model/control.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

class Ledger {
 public:
  enum class Party : uint8_t { kNobody, kThread, kSupervisor, kSpinner, kOutsider };

  Ledger(size_t cpus, Time start) : cpus_(cpus, {.since = start}) {}

  // From `now` on the CPU should run this thread, because of what happened at `cause`.
  void Choose(Cpu cpu, Tid thread, Time cause, Time now);

  // A switch at `time` has ended this party's stint.
  void EndStint(Cpu cpu, Time time, Party party, Tid thread);

  // The stints under way are of unknown length.
  void Skip(Cpu cpu) { cpus_[cpu].since = kNever; }

  Duration CpuTimeOf(Tid thread, Time now) const;
  void Forget(Tid thread) { cpu_times_.erase(thread); }
  Control Measures() const;

 private:
  // A time for which a thread was the chosen one.
  struct Term {
    Tid thread;
    Time from;
    Time until;
    Time cause;  // kNever once its latency is counted
  };
  struct Book {
    Time since{};
    std::vector<Term> terms;  // those that may overlap the stint under way
  };

  std::vector<Book> cpus_;
  absl::flat_hash_map<Tid, Duration> cpu_times_;
  Control control_;
  LatencyHistogram latencies_;
};

}  // namespace plugsched
