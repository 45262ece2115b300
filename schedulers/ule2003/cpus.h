// Every CPU's run queues, and the ways in which threads move between CPUs: pull, push and hand-off.
// The machine's topology is ignored.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/ule2003/rules.h"
#include "schedulers/ule2003/run_queue.h"
#include "schedulers/ule2003/thread.h"
#include "schedulers/ule2003/tunables.h"

namespace plugsched::ule2003 {

using sdk::Cpu;
using sdk::kNoCpu;

class Cpus : private sdk::Services {
 public:
  Cpus(const sdk::Services& services, const Tunables& tunables);

  void AdoptSnapshot() { rules_ = Rules::For(tunables_); }
  const Rules& rules() const { return *rules_; }
  RunQueue& queue(Cpu cpu) { return queues_[cpu]; }
  bool AnyQueued() const { return queued_ > 0; }

  // ---- One CPU ----

  void GrantSlice(Thread& thread) const;
  void AssignLane(Thread& thread) const;

  // Counts and queues a thread. One that was displaced keeps its lane, if it stays at home.
  void Add(Thread& thread, Cpu cpu, bool displaced = false);
  void Remove(Thread& thread);

  // The thread that the CPU would pick, which stays queued. Looking can exchange the queues.
  Thread* Choose(Cpu cpu);

  // The pick itself, with a pull if there is nothing to run. The thread stays counted.
  Thread* TakeNext(Cpu cpu);

  // ---- Between CPUs ----

  Cpu FirstHome(const Thread& thread) const;

  // Where a thread that is in no CPU's load is to be queued.
  Cpu Place(const Thread& thread);

  // Reschedules the CPU if it is idle or runs something worse, and says whether it did.
  bool Challenge(const Thread& thread, Cpu cpu) const;

  void MarkBusy(Cpu cpu) { marked_idle_.Remove(cpu); }
  void Push();

  // Has the idle CPUs pick, unless they would find nothing.
  void TickIdleCpus() const;

  std::string Describe() const;

 private:
  int Load(Cpu cpu) const { return queues_[cpu].threads() + cpu_info(cpu).realtime_tasks; }
  Cpu LeastLoaded(sdk::CpuSpan among) const;
  Cpu MostLoaded(bool queued_only) const;

  Thread* ChooseUntilFound(Cpu cpu);
  Cpu Victim() const;
  bool Pull(Cpu thief);
  void Move(Thread& thread, Cpu receiver, const char* verb);

  const Tunables& tunables_;
  std::unique_ptr<Rules> rules_;
  std::vector<RunQueue> queues_;
  sdk::CpuSet all_;
  sdk::CpuSet marked_idle_;
  int queued_ = 0;
};

}  // namespace plugsched::ule2003
