// The simulated CPUs: how fast each burst goes, what a switch costs, and when each burst ends.
#pragma once

#include <vector>

#include "framework/model/machine.h"
#include "framework/sim/actor.h"

namespace plugsched {

// Tracks the progress of the task on each CPU, and finds the CPU whose burst ends next.
class Processors {
 public:
  explicit Processors(const Machine& machine);

  // The CPU whose burst ends next (the lowest-numbered on a tie), and when that burst ends. If no
  // burst is due to end, the time is later than the end of any run.
  Cpu NextCpu() const { return static_cast<Cpu>(entries_[1] % kMaxCpus); }
  Time NextDue() const { return Time(entries_[1] / kMaxCpus); }
  Actor* ActorOn(Cpu cpu) const { return cpus_[cpu].actor; }

  // Returns the cost of the switch.
  Duration Start(Cpu cpu, Actor& actor, bool resumed, Time now);
  void Stop(Cpu cpu, Time now);

  // Call EndBurst when the burst is due, and BeginBurst once the task has been given its next
  // burst.
  void EndBurst(Cpu cpu, Time now);
  void BeginBurst(Cpu cpu) { Reschedule(cpu); }

  // Keeps the task from its next step until the picks of this instant have been made.
  void Hold(Cpu cpu);
  void ReleaseHeld() {
    if (!held_.empty()) ReleaseEachHeld();
  }

 private:
  struct Processor {
    Actor* actor = nullptr;
    Time counted_until{};  // progress is counted up to this time, which is ahead during a switch
    Time vacated{};
    int64_t speed = kUnitSpeed;
    bool held = false;
  };

  Duration RefillFor(const Footprint& footprint, Cpu cpu, Time now) const;
  void StopInMidBurst(Cpu cpu, Time now);
  void Vacate(Cpu cpu, Time now);
  void CountProgress(Cpu cpu, Time now);
  void ShareCore(Cpu cpu, Time now);
  void ReleaseEachHeld();
  void Reschedule(Cpu cpu);
  void SetDue(Cpu cpu, Time due);

  const Machine& machine_;
  Topology topology_;
  bool siblings_compete_;
  bool caches_cost_;
  std::vector<Processor> cpus_;
  std::vector<Cpu> held_;

  // `entries_` is a tournament tree: entry i holds the lesser of entries 2i and 2i + 1. Each entry
  // packs a time and a CPU into one number.
  static constexpr Time kNotDue{UINT64_MAX / kMaxCpus};
  static_assert(kNotDue > 2 * kLongestRun);
  size_t first_leaf_;
  std::vector<uint64_t> entries_;
};

}  // namespace plugsched
