// Every CPU's run queue, load and best priority, with the operations that keep them consistent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/ule/candidates.h"
#include "schedulers/ule/dice.h"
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
  Dice& dice(Cpu cpu) { return figures_[cpu].dice; }
  RunQueue& queue(Cpu cpu) { return queues_[cpu]; }
  bool AnyQueued() const { return topology_.root().queued > 0; }

  // A head count of the running and queued threads, real-time ones included.
  int Load(Cpu cpu) const { return figures_[cpu].threads + figures_[cpu].info->realtime_tasks; }

  // An estimate of the best priority on the CPU, running or queued.
  int Best(Cpu cpu) const { return best_by_position_[figures_[cpu].position]; }
  bool LooksIdle(Cpu cpu) const { return Best(cpu) >= freebsd::kBestIdleClassPriority; }
  void SetBest(Cpu cpu, int priority) { best_by_position_[figures_[cpu].position] = static_cast<uint16_t>(priority); }
  void RecomputeBest(Cpu cpu, int running_priority) {
    const Thread* next = queues_[cpu].First();
    SetBest(cpu, next != nullptr ? std::min(running_priority, next->priority) : running_priority);
  }

  int PriorityOn(Cpu cpu) const {
    return freebsd::PriorityOn<Thread>(*figures_[cpu].info, tunables_.bands());
  }

  // Queues a thread on a new home and counts it there. Returns the former Best of that CPU.
  int Add(Thread& thread, Cpu cpu, Arrival arrival = Arrival::kOrdinary) {
    const int old_best = Best(cpu);
    thread.home = cpu;
    Queue(thread, arrival);
    Count(cpu, 1, 1);
    SetBest(cpu, std::min(old_best, thread.priority));
    return old_best;
  }

  // Queues a thread that its home already counts.
  void Insert(Thread& thread, Arrival arrival) {
    Queue(thread, arrival);
    Count(thread.home, 0, 1);
  }

  // Takes a thread out of its home's load, and out of the queue if it is there.
  void Remove(Thread& thread) {
    const Cpu cpu = thread.home;
    const bool was_queued = thread.queued();
    if (was_queued) Turned(cpu).Remove(thread);
    Count(cpu, -1, was_queued ? -1 : 0);
    if (!was_queued || thread.priority == Best(cpu)) RecomputeBest(cpu, PriorityOn(cpu));
  }

  // The next thread to run, which stays in the load.
  Thread* TakeNext(Cpu cpu) {
    Thread* next = queues_[cpu].First();
    if (next != nullptr) {
Turned(cpu).Remove(*next);
Count(cpu, 0, -1);
}
    SetBest(cpu, next != nullptr ? next->priority : freebsd::kIdleThreadPriority);
    return next;
  }

  // Applies the preemption test for a thread that `here` has just added, given what Add returned.
  // Says whether the thread's home will now pick.
  bool Announce(const Thread& thread, int old_best, Cpu here);

  // A CPU's reach holds every CPU that one of its queued threads may use. A thread that leaves
  // the queue stays in the reach until the reach is recomputed.
  sdk::CpuSpan ReachOf(Cpu cpu) const { return reaches_[cpu].span(); }
  void ExtendReach(const Thread& thread) { reaches_[thread.home].AddAll(thread.allowed()); }
  void RecomputeReach(Cpu cpu);

  // Rings turn when they are next touched, and none has yet had the tick in which the balancer
  // runs.
  void HoldRings(bool held) { unturned_ticks_ = held ? 1 : 0; }

  // ---- For searches ----

  const std::vector<uint16_t>& best_by_position() const { return best_by_position_; }
  Candidates& candidates() { return candidates_; }
  Dice::Jump JumpOver(int rolls) const { return jumps_[rolls]; }

  // Real-time tasks come and go without notice. Once any task has had such a policy, a search must
  // look at each of its CPUs before it can trust the totals of the groups below `group`.
  void NotePolicy(const Thread& thread);
  void UpdateTotals(const Group& group) {
    if (has_seen_realtime_ && !group.children.empty()) RecountRealtime(group);
  }

  std::string Describe() const;

 private:
  // Apart from the queues, which are large, so that a search touches little memory.
  struct Figures {
    const ps_cpu* info = nullptr;
    int threads = 0;
    int realtime_in_totals = 0;
    int position = 0;
    Dice dice;
  };

  RunQueue& Turned(Cpu cpu) {
    queues_[cpu].ring().TurnUntil(ticks() - unturned_ticks_);
    return queues_[cpu];
  }

  void Queue(Thread& thread, Arrival arrival) {
    Turned(thread.home).Insert(thread, arrival, tunables_.scale);
    ExtendReach(thread);
  }

  void Count(Cpu cpu, int threads, int queued) {
    figures_[cpu].threads += threads;
    topology_.Count(cpu, threads, queued);
  }

  [[gnu::noinline]] void RecountRealtime(const Group& group);
  bool IsWorthAnInterrupt(int priority, int rival) const;

  const Tunables& tunables_;
  Topology topology_;
  std::vector<Figures> figures_;
  std::vector<RunQueue> queues_;
  std::vector<sdk::CpuSet> reaches_;
  std::vector<uint16_t> best_by_position_;
  Candidates candidates_;
  std::vector<Dice::Jump> jumps_;
  bool has_seen_realtime_ = false;
  int unturned_ticks_ = 0;
};

}  // namespace plugsched::ule
