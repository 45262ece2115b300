// Keeps each governed thread pinned to one CPU and on the right rung, and notices when it has
// changed its own nice, policy or affinity.
#pragma once

#include <deque>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/live/ladder/spinner.h"
#include "framework/live/live_driver.h"

namespace plugsched {

class Ladder {
 public:
  struct Thread {
    ThreadProperties properties;
    Cpu cpu = 0;  // to which it is pinned
    int rung = kWaitingRung;
    bool runnable = false;
    bool repinned = false;  // by a program, since the last review
    bool exiting = false;
    bool traced = false;  // its id in tracepoints is known
  };

  explicit Ladder(std::vector<Cpu> kernel_cpus);

  const absl::flat_hash_map<Tid, Thread>& threads() const { return threads_; }
  Thread* Find(Tid id);
  Tid ChosenOn(Cpu cpu) const { return cpus_[cpu].chosen; }
  Cpu CpuOf(Cpu kernel_cpu) const;  // kNoCpu if it is not governed

  // A thread that was born on `cpu`, and so has its parent's pin and rung.
  Thread& Add(Tid id, ThreadProperties properties, Cpu cpu);
  void Remove(Tid id);
  void SetRunnable(Thread& thread, bool runnable);

  // Takes its own changes into its properties, and puts it back in its place. False if it is gone.
  bool Review(Tid id, Thread& thread);

  // `wanted` is by CPU. False if one of them is gone.
  bool Choose(const std::vector<Tid>& wanted);

 private:
  struct Post {
    Tid chosen = kUnknownTid;
    int runnable = 0;  // of the threads pinned here
  };

  void ReviewAffinity(Tid id, Thread& thread);
  void Pin(Tid id, Thread& thread, Cpu cpu);

  std::vector<Cpu> kernel_cpus_;
  std::vector<Post> cpus_;
  std::deque<Spinner> spinners_;
  absl::flat_hash_map<Tid, Thread> threads_;
};

}  // namespace plugsched
