// Makes the system calls that put threads on the priority ladder, which rungs.h describes.
#pragma once

#include <deque>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/live/ladder/spinner.h"
#include "framework/live/live_driver.h"

namespace plugsched {

// Keeps each controlled thread pinned to one CPU and on the right rung, and notices when a thread
// has changed its own nice value, policy or affinity.
class Ladder {
 public:
  // A controlled thread.
  struct Thread {
    ThreadProperties properties;
    Cpu cpu = 0;  // the CPU to which the thread is pinned
    int rung = kWaitingRung;
    bool runnable = false;
    bool repinned = false;  // a program has set its affinity since the last Refresh
    bool exiting = false;
    bool traced = false;  // its id in tracepoints is known
  };

  explicit Ladder(std::vector<Cpu> kernel_cpus);

  const absl::flat_hash_map<Tid, Thread>& threads() const { return threads_; }
  Thread* Find(Tid id);
  Tid ChosenOn(Cpu cpu) const { return cpus_[cpu].chosen; }
  Cpu CpuOf(Cpu kernel_cpu) const;  // kNoCpu if that CPU is not controlled

  // Adds a thread that was created on `cpu`, and so has inherited its parent's affinity and rung.
  Thread& Add(Tid id, ThreadProperties properties, Cpu cpu);
  void Remove(Tid id);
  void SetRunnable(Thread& thread, bool runnable);

  // Copies any settings that the thread has changed into its properties, and then restores its rung
  // and its pinning. Returns false if the thread no longer exists.
  bool Refresh(Tid id, Thread& thread);

  // Makes wanted[cpu] the chosen thread of each CPU. Returns false if any of those threads no
  // longer exists.
  bool Choose(const std::vector<Tid>& wanted);

 private:
  // The ladder on one CPU.
  struct CpuState {
    Tid chosen = kUnknownTid;
    int runnable = 0;  // how many of the threads pinned to this CPU are runnable
  };

  void RefreshAffinity(Tid id, Thread& thread);
  void Pin(Tid id, Thread& thread, Cpu cpu);

  std::vector<Cpu> kernel_cpus_;
  std::vector<CpuState> cpus_;
  std::deque<Spinner> spinners_;
  absl::flat_hash_map<Tid, Thread> threads_;
};

}  // namespace plugsched
