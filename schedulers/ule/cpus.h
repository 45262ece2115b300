// Every CPU's run queue, load and best priority, with the operations that keep them consistent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/ule/candidates.h"
#include "schedulers/ule/dice.h"
#include "schedulers/ule/loads.h"
#include "schedulers/ule/run_queue.h"
#include "schedulers/ule/thread.h"
#include "schedulers/ule/topology.h"
#include "schedulers/ule/tunables.h"

namespace plugsched::ule {

using sdk::Cpu;
using sdk::kNoCpu;

class Cpus : public sdk::Services {
 public:
  Cpus(const sdk::Services& services, const Tunables& tunables);

  const Tunables& tunables() const { return tunables_; }
  const Topology& topology() const { return topology_; }
  Loads& loads() { return loads_; }
  Candidates& candidates() { return candidates_; }
  const Dice::Jump* jumps() const { return jumps_.data(); }  // by number of rolls
  Dice& dice(Cpu cpu) { return dice_[cpu]; }
  RunQueue& queue(Cpu cpu) { return queues_[cpu]; }
  bool AnyQueued() const { return topology_.root().queued > 0; }

  int Load(Cpu cpu) const { return loads_.Load(cpu); }
  int Best(Cpu cpu) const { return loads_.Best(cpu); }
  bool LooksIdle(Cpu cpu) const { return Best(cpu) >= freebsd::kBestIdleClassPriority; }
  void SetBest(Cpu cpu, int priority) { loads_.SetBest(cpu, priority); }
  void RecomputeBest(Cpu cpu, int running_priority) {
    const Thread* next = queues_[cpu].First();
    SetBest(cpu, next != nullptr ? std::min(running_priority, next->priority) : running_priority);
  }

  int PriorityOn(Cpu cpu) const {
    return freebsd::PriorityOn<Thread>(cpu_info(cpu), tunables_.bands());
  }

  // Queues a thread on a new home and counts it there. Returns the former Best of that CPU.
  int Add(Thread& thread, Cpu cpu, Arrival arrival = Arrival::kOrdinary) {
    const int old_best = Best(cpu);
    thread.home = cpu;
    Queue(thread, arrival);
    loads_.Count(cpu, 1, 1);
    SetBest(cpu, std::min(old_best, thread.priority));
    return old_best;
  }

  // Queues a thread that its home already counts.
  void Insert(Thread& thread, Arrival arrival) {
    Queue(thread, arrival);
    loads_.Count(thread.home, 0, 1);
  }

  // Takes a thread out of its home's load, and out of the queue if it is there.
  void Remove(Thread& thread) {
    const Cpu cpu = thread.home;
    const bool was_queued = thread.queued();
    if (was_queued) queues_[cpu].Remove(thread, RingTick());
    loads_.Count(cpu, -1, was_queued ? -1 : 0);
    if (!was_queued || thread.priority == Best(cpu)) RecomputeBest(cpu, PriorityOn(cpu));
  }

  // The next thread to run, which stays in the load.
  Thread* TakeNext(Cpu cpu) {
    Thread* next = queues_[cpu].First();
    if (next != nullptr) {
      queues_[cpu].Remove(*next, RingTick());
      loads_.Count(cpu, 0, -1);
    }
    SetBest(cpu, next != nullptr ? next->priority : freebsd::kIdleThreadPriority);
    return next;
  }

  // Applies the preemption test for a thread that `here` has just added, given what Add returned.
  // Says whether the thread's home will now pick.
  bool Announce(const Thread& thread, int old_best, Cpu here) {
    if (!IsIdle(thread.home)) return Challenge(thread, old_best, here);
    Reschedule(thread.home);
    return true;
  }

  // A CPU's reach holds every CPU that one of its queued threads may use. A thread that leaves
  // the queue stays in the reach until the reach is recomputed.
  sdk::CpuSpan ReachOf(Cpu cpu) const {
    return (reaches_[cpu].everywhere ? all_ : reaches_[cpu].of_restricted).span();
  }
  void ExtendReach(const Thread& thread) {
    Reach& reach = reaches_[thread.home];
    if (thread.restricted()) {
      reach.of_restricted.AddAll(thread.allowed());
    } else {
      reach.everywhere = true;
    }
  }
  void RecomputeReach(Cpu cpu);

  // Rings turn when they are next touched, and none has yet had the tick in which the balancer
  // runs.
  void HoldRings(bool held) { unturned_ticks_ = held ? 1 : 0; }

  std::string Describe() const;

 private:
  struct Reach {
    sdk::CpuSet of_restricted;
    bool everywhere = false;
  };

  int64_t RingTick() const { return ticks() - unturned_ticks_; }

  void Queue(Thread& thread, Arrival arrival) {
    queues_[thread.home].Insert(thread, arrival, tunables_.scale, RingTick());
    ExtendReach(thread);
  }

  bool Challenge(const Thread& thread, int old_best, Cpu here);
  bool IsWorthAnInterrupt(int priority, int rival) const;

  const Tunables& tunables_;
  Topology topology_;
  Loads loads_;
  std::vector<RunQueue> queues_;
  sdk::CpuSet all_;
  std::vector<Reach> reaches_;
  std::vector<Dice> dice_;
  std::vector<Dice::Jump> jumps_;
  Candidates candidates_;  // of the latest search
  int unturned_ticks_ = 0;
};

}  // namespace plugsched::ule
