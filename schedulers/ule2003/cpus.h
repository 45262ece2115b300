// Every CPU's run queues, and the ways in which threads move between CPUs: pull, push and hand-off.
// The machine's topology is ignored.
#pragma once

#include <memory>
#include <string>
#include <utility>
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

  void GrantSlice(Thread& thread) const {
    rules_->GrantSlice(thread, queues_[thread.home].StrongestNice());
  }
  void AssignLane(Thread& thread) const {
    thread.lane = queues_[thread.home].LaneFor(rules_->TurnFor(thread));
  }

  // Counts and queues a thread. One that was displaced keeps its lane, if it stays at home.
  void Add(Thread& thread, Cpu cpu, bool displaced = false) {
    const bool moved = std::exchange(thread.home, cpu) != cpu;
    // The lane of an idle-class thread follows its loans.
    if (moved || !displaced || !thread.timeshare()) AssignLane(thread);
    queues_[cpu].Count(thread);
    queues_[cpu].Insert(thread);
    ++queued_;
    if (thread.timeshare()) MarkBusy(cpu);
  }

  void Remove(Thread& thread) {
    queues_[thread.home].Uncount(thread);
    if (!thread.queued()) return;
    queues_[thread.home].Remove(thread);
    --queued_;
  }

  // The thread that the CPU would pick, which stays queued. Looking can exchange the queues.
  Thread* Choose(Cpu cpu);

  // The pick itself, with a pull if there is nothing to run. The thread stays counted.
  Thread* TakeNext(Cpu cpu) {
    // Usually the first thread of the current queue has a slice, and nothing more need be done.
    Thread* next = queues_[cpu].First(Turn::kCurrent);
    if (next == nullptr || next->slice <= 0) next = ChooseOrPull(cpu);
    if (next == nullptr) return nullptr;
    queues_[cpu].Remove(*next);
    --queued_;
    return next;
  }

  // ---- Between CPUs ----

  Cpu FirstHome(const Thread& thread) const;

  // Where a thread that is in no CPU's load is to be queued.
  Cpu Place(const Thread& thread) {
    const bool home_will_do = Load(thread.home) == 0 && thread.MayRunOn(thread.home);
    return home_will_do ? thread.home : SearchForPlace(thread);
  }

  // Reschedules the CPU if it is idle or runs something worse, and says whether it did.
  bool Challenge(const Thread& thread, Cpu cpu) const {
    if (!IsIdle(cpu)) {
      const int running = freebsd::PriorityOn<Thread>(cpu_info(cpu), freebsd::kBands2003);
      if (IsTaken(cpu) || thread.priority >= running) return false;
    }
    Reschedule(cpu);
    return true;
  }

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
  Thread* ChooseOrPull(Cpu cpu);
  Cpu SearchForPlace(const Thread& thread);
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
