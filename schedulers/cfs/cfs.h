// The CFS queue of one cgroup on one CPU. fair::Scheduler decides when to call each method, and
// cfs.cc implements the methods.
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

// A task, or the stand-in for a cgroup. See fair::Entity.
using Entity = Task;

class Queue : public fair::OrderedQueue<Task, &Task::vruntime, false> {
 public:
  using Tunables = cfs::Tunables;
  static constexpr fair::Dialect kDialect{.new_util_factor = 1024};

  // Marks that bend the next pick. Each names a member, or nobody.
  struct Buddies {
    Entity* next = nullptr;  // has just preempted, or is a cgroup whose task has just blocked
    Entity* last = nullptr;  // has just been preempted, with its cache still warm
    Entity* skip = nullptr;  // has yielded
  };

  Queue(const fair::System& system, fair::RunQueue& run_queue, fair::Branch* branch,
        const Tunables& tunables)
      : OrderedQueue(system, run_queue, branch), tunables_(tunables) {}

  void Create(Task& task, Task* parent);
  void Start(Task& task) { Arrive(task); }
  void Wake(Entity& entity, const Queue& previous);
  void Arrive(Task& task);
  void TestPreemption(const Task& task, Entity& entity);

  void Charge();
  void Tick();
  void Yield();
  Entity* Choose();
  void ExplainSwitch(const Entity& chosen) const;
  void Run(Entity& entity);
  void PutBack();

  void Block(Entity& entity) { Depart(entity, fair::Standing::kAsleep); }
  void Leave(Task& task) { Depart(task, fair::Standing::kInTransit); }
  void Evict(Entity& entity) { Block(entity); }
  void LeaveToChange(Task& task, const ps_change_event& event);
  static void Change(Task& task) { UpdateWeight(task); }
  void ReturnChanged(Task& task, const ps_change_event& event);

  void TakeOverSleeper(Task& task, const Queue& previous) const;
  void Reweigh(Entity& entity, fair::Weight weight);
  // A slice is worked out whenever it is needed, so a cgroup has none to inherit.
  void InheritSlice(Entity& /*entity*/, const Queue& /*from*/) {}
  static void MarkNext(Entity& entity) { Mark(&Buddies::next, entity); }

  int64_t SliceNs(const Entity& entity) const;
  fair::VirtualTime floor() const { return floor_; }
  Buddies& buddies() { return buddies_; }
  bool IsBuddy(const fair::Entity& entity) const {
    return &entity == buddies_.next || &entity == buddies_.last;
  }
  std::string Describe() const { return sdk::Text("min_vruntime ", floor_.ns()); }
  std::string Describe(const Entity& entity) const;

 private:
  using Buddy = Entity* Buddies::*;

  static void Mark(Buddy buddy, Entity& lowest);
  static void Unmark(Buddy buddy, const Entity& lowest);
  void Unmark(const Entity& entity) const;
  void RaiseFloor();
  void TestSlice();
  Entity* EarlierOfRunningAnd(Entity* waiting) const;
  bool IsFarAhead(const Entity& entity, const Entity& other) const;
  fair::VirtualTime VruntimeAfterSleep(const Entity& entity, const Queue& previous) const;
  Entity& BuddyOr(Entity& first) const;
  void Depart(Entity& entity, fair::Standing standing);
  void ExplainBuddy(const Entity& first, const Entity& chosen) const;
  void ExplainGivingWay(const Entity& chosen) const;

  const Tunables& tunables_;
  fair::VirtualTime floor_;  // follows the least vruntime of the members, but never falls
  int64_t stint_ns_ = 0;     // how long the running entity has run since it was switched in
  Buddies buddies_;
};

struct Cfs final : fair::Scheduler<Queue> {
  static constexpr sdk::About kAbout{
      .name = "cfs",
      .summary = "Linux's Completely Fair Scheduler: the least virtual runtime runs",
      .fidelity = "Matches Linux 6.1.195 on one CPU, and comes close on several and with cgroups",
      .has_idle_class = true,
      .wakes_before_exit = true,
      .realtime_stays = true};
  using Scheduler::Scheduler;
};

}  // namespace plugsched::cfs
