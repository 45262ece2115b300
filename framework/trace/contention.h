// Measures how the threads of a trace competed for CPUs.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Follows what runs on each CPU and how many threads wait for it. Calls must come in time order.
class ContentionMeter {
 public:
  // What a CPU runs: nothing, a thread that is kept for the replay, or a thread that is dropped.
  enum class Occupant : uint8_t { kNone, kKept, kDropped };

  // The CPUs have numbers below `numbered`, and `online` of them can run threads.
  void SetCpus(int numbered, int online, Time now);
  void SetOccupant(Cpu cpu, Occupant occupant, Time now);
  void AddWaiters(Cpu cpu, int change, Time now);

  // The total time so far in which this CPU ran a kept thread while some other CPU ran none. A
  // thread that waits for this CPU through much of that time is probably pinned.
  Duration SpareTimeElsewhere(Cpu cpu, Time now) const;

  // The total time that dropped threads ran while chosen threads waited for the same CPU.
  Duration lost() const { return lost_; }

 private:
  struct CpuState {
    Occupant occupant = Occupant::kNone;
    int waiters = 0;
    Time changed{};
    Duration spare_at_change{};
    Duration spare_elsewhere{};
  };

  // The total time so far in which at least one CPU ran no kept thread.
  Duration SpareTime(Time now) const;
  void Update(Cpu cpu, Time now);

  std::vector<CpuState> cpus_;
  int online_ = 0;
  int kept_ = 0;  // the number of CPUs that run a kept thread
  Time changed_{};
  Duration spare_{};
  Duration lost_{};
};

}  // namespace plugsched
