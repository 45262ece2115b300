// The EEVDF queue of one cgroup on one CPU. fair::Scheduler decides when to call each method, and
// eevdf.cc implements the methods.
#pragma once

#include <cstdint>
#include <string>

#include "schedulers/eevdf/slice_tally.h"
#include "schedulers/eevdf/tunables.h"
#include "schedulers/eevdf/weighted_mean.h"
#include "schedulers/fair/ordered_queue.h"
#include "schedulers/fair/scheduler.h"

namespace plugsched::eevdf {

struct Task : fair::Task {
  fair::VirtualTime deadline;
  int64_t slice_ns = 0;         // as of its last placement or renewal
  int64_t custom_slice_ns = 0;  // 0 if it follows the base slice

  // Saved when it leaves a queue, in virtual ns.
  int64_t lag = 0;  // positive if it is owed time
  int64_t until_deadline = 0;
};

// A task, or the stand-in for a cgroup. See fair::Entity.
using Entity = Task;

class Queue : public fair::OrderedQueue<Task, &Task::deadline, true> {
 public:
  using Tunables = eevdf::Tunables;
  static constexpr fair::Dialect kDialect{.spares_starved_estimates = true,
                                          .relieves_shared_cores = true,
                                          .counts_tasks_per_core = true,
                                          .has_refined_misfits = true,
                                          .ranks_entities_first = true,
                                          .empty_keeps_weight = true,
                                          .publication_gap_ns = sdk::kMillisecond};

  Queue(const fair::System& system, fair::RunQueue& run_queue, fair::Branch* branch,
        const Tunables& tunables);

  void Create(Task& task, const Task* parent);
  void Start(Task& task);
  void Wake(Entity& entity, const Queue& previous);
  void Arrive(Task& task);
  void TestPreemption(const Task& task, Entity& entity);

  void Charge();
  void Tick() { Charge(); }
  void Yield();
  Entity* Choose();
  void ExplainSwitch(const Entity& chosen) const;
  void Run(Entity& entity);
  void PutBack();

  void Block(Entity& entity);
  void Leave(Task& task);
  void Evict(Entity& entity);
  void LeaveToChange(Task& task, const ps_change_event& /*event*/) { Leave(task); }
  void Change(Task& task);
  void ReturnChanged(Task& task, const ps_change_event& /*event*/) { Arrive(task); }

  // A sleeper's lag means the same in any queue.
  void TakeOverSleeper(Task& /*task*/, const Queue& /*previous*/) {}
  void Reweigh(Entity& entity, fair::Weight weight);
  void InheritSlice(Entity& entity, const Queue& from);
  static void MarkNext(Entity& lowest);

  fair::VirtualTime mean() const { return mean_.value(); }
  bool IsEligible(const Entity& entity) const { return entity.vruntime <= mean(); }
  int64_t LagOf(const Entity& member) const;
  int64_t LagLimitOf(const Entity& entity) const;
  bool IsBuddy(const fair::Entity& entity) const { return &entity == next_; }
  std::string Describe() const { return sdk::Text("avg_vruntime ", mean().ns()); }
  std::string Describe(const Entity& entity) const;

 private:
  void AdvanceRunning(int64_t distance);
  int64_t TakeSlice(Entity& entity) const;
  int64_t ShortestSliceNs() const;
  void CountSlice(const Entity& member, int sign);
  void RenewDeadline();
  void Unmark(const Entity& entity) const;
  static void UnmarkPath(const Entity& lowest);
  void ReadCustomSlice(Task& task) const;
  void Place(Entity& entity, int64_t until_deadline);
  void WakeDelayed(Entity& member);
  void Delay(Entity& entity);
  void Withdraw(Entity& entity, fair::Standing standing);
  Entity* Best() const;
  void ExplainWait(const Entity& entity, const fair::Task* beneath, const Entity& best) const;

  const Tunables& tunables_;
  const int64_t tick_ns_;
  WeightedMean mean_;
  bool protected_ = false;  // the running entity may finish its slice
  Entity* next_ = nullptr;
  SliceTally custom_slices_;
};

struct Eevdf final : fair::Scheduler<Queue> {
  static constexpr sdk::About kAbout{
      .name = "eevdf",
      .summary = "Linux's EEVDF: of the tasks owed time, the earliest deadline runs",
      .fidelity = "Matches Linux 6.12.122 on one CPU, and comes close on several and with cgroups",
      .has_idle_class = true,
      .wakes_before_exit = true,
      .realtime_stays = true,
      .fair_server = true};
  using Scheduler::Scheduler;
};

}  // namespace plugsched::eevdf
