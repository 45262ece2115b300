// The EEVDF run queue of one CPU. fair::Scheduler decides when to call each method, and eevdf.cc
// implements the methods.
#pragma once

#include <cstdint>
#include <string>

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

class Queue : public fair::OrderedQueue<Task, &Task::deadline, true> {
 public:
  using Tunables = eevdf::Tunables;
  static constexpr fair::Dialect kDialect{.spares_starved_estimates = true,
                                          .relieves_shared_cores = true,
                                          .counts_tasks_per_core = true,
                                          .has_refined_misfits = true};

  Queue(const fair::System& system, sdk::Cpu cpu, const Tunables& tunables);

  void Create(Task& task, const Task* parent);
  void Start(Task& task);
  void Wake(Task& task, const Queue& previous);
  void Arrive(Task& task);
  void TestPreemption(Task& task);
  void Tick() { Charge(); }
  void Yield();
  Task* Pick();
  void PutBack();
  void Block(Task& task);
  void Leave(Task& task);
  void Change(Task& task, const ps_change_event& event);

  // What a directed yield does to its target. The ABI has no such event yet.
  void MarkNext(Task& task) {
    if (!task.idle_policy) next_ = &task;
  }

  fair::VirtualTime mean() const { return mean_.value(); }
  bool IsEligible(const Task& task) const { return task.vruntime <= mean(); }
  int64_t LagOf(const Task& member) const;
  int64_t LagLimitOf(const Task& task) const;
  bool IsBuddy(const fair::Task& task) const { return &task == next_; }
  std::string Describe() const { return sdk::Text("avg_vruntime ", mean().ns()); }
  std::string Describe(const Task& task) const;

 private:
  void Charge();
  void AdvanceRunning(int64_t distance);
  int64_t TakeSlice(Task& task) const;
  void RenewDeadline();
  void ReadCustomSlice(Task& task) const;
  void Place(Task& task, int64_t until_deadline);
  void Withdraw(Task& task, fair::Standing standing);
  Task* Best() const;
  Task* Choose();
  void Run(Task& task);
  void ExplainWait(const Task& task, const Task& best) const;

  const Tunables& tunables_;
  const int64_t tick_ns_;
  WeightedMean mean_;
  bool protected_ = false;  // the running task may finish its slice
  Task* next_ = nullptr;
};

struct Eevdf final : fair::Scheduler<Queue> {
  static constexpr sdk::About kAbout{
      .name = "eevdf",
      .summary = "Linux's EEVDF: of the tasks owed time, the earliest deadline runs",
      .fidelity = "Matches Linux 6.12.122 on one CPU, and comes close on several; no cgroups",
      .has_idle_class = true,
      .wakes_before_exit = true,
      .realtime_stays = true};
  using Scheduler::Scheduler;
};

}  // namespace plugsched::eevdf
