// The CFS run queue of one CPU. fair::Scheduler decides when to call each method, and cfs.cc
// implements the methods.
#pragma once

#include <cstdint>
#include <string>

#include "schedulers/cfs/tunables.h"
#include "schedulers/fair/ordered_queue.h"
#include "schedulers/fair/scheduler.h"

namespace plugsched::cfs {

struct Task : fair::Task {
  int64_t above_floor = 0;  // its place in virtual ns, while it is between queues
};

class Queue : public fair::OrderedQueue<Task, &Task::vruntime, false> {
 public:
  using Tunables = cfs::Tunables;
  static constexpr fair::Dialect kDialect{.new_util_factor = 1024};

  // Marks that bend the next pick. Each names a member, or nobody.
  struct Buddies {
    Task* next = nullptr;  // has just preempted
    Task* last = nullptr;  // has just been preempted, with its cache still warm
    Task* skip = nullptr;  // has yielded
  };

  Queue(const fair::System& system, sdk::Cpu cpu, const Tunables& tunables)
      : OrderedQueue(system, cpu), tunables_(tunables) {}

  void Create(Task& task, Task* parent);
  void Start(Task& task) { Arrive(task); }
  void Wake(Task& task, const Queue& previous);
  void Arrive(Task& task);
  void TestPreemption(Task& task);
  void Tick();
  void Yield();
  Task* Pick();
  void PutBack();
  void Block(Task& task) { Depart(task, fair::Standing::kAsleep); }
  void Leave(Task& task) { Depart(task, fair::Standing::kInTransit); }
  void Change(Task& task, const ps_change_event& event);

  int64_t SliceNs(const Task& task) const;
  fair::VirtualTime floor() const { return floor_; }
  Buddies& buddies() { return buddies_; }
  bool IsBuddy(const fair::Task& task) const {
    return &task == buddies_.next || &task == buddies_.last;
  }
  std::string Describe() const { return sdk::Text("min_vruntime ", floor_.ns()); }
  std::string Describe(const Task& task) const;

 private:
  void Charge();
  void RaiseFloor();
  Task* EarlierOfRunningAnd(Task* waiting) const;
  bool IsFarAhead(const Task& task, const Task& other) const;
  Task& Choose(Task& first) const;
  void Run(Task& task);
  void Unmark(const Task& task);
  void Depart(Task& task, fair::Standing standing);

  const Tunables& tunables_;
  fair::VirtualTime floor_;  // follows the least vruntime of the members, but never falls
  int64_t stint_ns_ = 0;     // how long the running task has run since it was switched in
  Buddies buddies_;
};

struct Cfs final : fair::Scheduler<Queue> {
  static constexpr sdk::About kAbout{
      .name = "cfs",
      .summary = "Linux's Completely Fair Scheduler: the least virtual runtime runs",
      .fidelity = "Matches Linux 6.1.195 on one CPU, and comes close on several; no cgroups",
      .has_idle_class = true,
      .wakes_before_exit = true,
      .realtime_stays = true};
  using Scheduler::Scheduler;
};

}  // namespace plugsched::cfs
