// The base class of Peter Williams' single priority array (SPA) schedulers. There is no expired
// set. Every task has the same slice, and waiting tasks are promoted periodically so that no task
// starves. The schedulers differ only in the bonuses that they compute from a task's statistics.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedulers/linux26/scheduler.h"
#include "schedulers/spa/task.h"

namespace plugsched::spa {

using sdk::Cpu;

// What a CPU's averages are made from, and the one that every scheduler but spa_no_frills keeps.
struct Demand {
  int tasks = 0;       // runnable, of any class
  int64_t shares = 0;  // of the plugin's runnable tasks
  int64_t load = 0;
};

class Scheduler : public linux26::Scheduler<Task> {
 public:
  // `bonus_levels` is the room that is left for bonuses above a task's base priority.
  explicit Scheduler(const ps_services& services, int bonus_levels = kBonusLevels);

  void Enqueue(Task& task, const ps_enqueue_event& event) final;
  void Tick(Cpu cpu, Task* current) final;
  Task* Pick(Cpu cpu, Task* current, uint32_t reason) final;
  void Dequeue(Task& task, const ps_dequeue_event& event) final;
  void Timer(uint64_t key) final;
  void TaskChanged(Task& task, const ps_change_event& event) final;
  int UsageEstimate(const Task& task) const final;
  int64_t RoundRobinQuantum(const Task& task) const final;

 protected:
  // ---- The bonuses. Left as they are, there are none. ----

  // Moves a CPU's averages on by some ticks, in which its runnable tasks did not change. The call
  // is put off until the averages are read or the tasks change, unless AgeEagerly is in force.
  virtual void Age(Cpu /*cpu*/, Demand& /*demand*/, int64_t /*tick_count*/) {}

  // The interactive bonus, in parts of a level: at first, and after each kind of cycle.
  virtual int64_t InitialBonusParts() const { return 0; }
  virtual int64_t BonusPartsAfterSleep(const Task& /*task*/) const { return 0; }
  virtual int64_t BonusPartsAfterSlice(const Task& /*task*/) const { return 0; }

  // In levels. It is worked out afresh after every cycle.
  virtual int ThroughputBonus(const Task& /*task*/, int64_t /*load*/) const { return 0; }

  // The priority before bonuses. The averages of the task's CPU are up to date.
  virtual int BasePriority(const Task& task);

  // For an Age that looks at the running task: it is then called at each tick of a busy CPU, and
  // before each dispatch.
  void AgeEagerly(bool enabled) { ages_eagerly_ = enabled; }

  int64_t SliceTicks() const { return TicksFor(time_slice_); }

 private:
  using Base = linux26::Scheduler<Task>;

  struct CpuState {
    Demand demand;
    int64_t aged_until_tick = 0;
    int64_t promotion_due_tick = 0;
    int64_t promotion_turn = 1;
    std::optional<int64_t> paused_promotion_ticks;  // see PausePromotion
  };

  void OnFork(Task& child, Task* parent) final;
  void OnLaunch(Task& child, linux26::Birth birth, Task* parent) final;
  linux26::Set OnWake(Task& task, const ps_enqueue_event& event) final;
  linux26::Set OnForcedMove(Task& task) final;
  void OnJoin(Task& task) final;
  void OnTick(Cpu cpu, Task* current) final;
  void OnYield(Task& task) final;
  void OnStop(Task& task) final;
  void OnDispatch(Task& task, bool switched) final;
  int OnRenice(Task& task) final;
  void OnAdded(Task& task) final { Recount(task.home, task.shares); }
  void OnRemoved(Task& task) final {
    if (task.parked()) PausePromotion(task.home);
    Recount(task.home, -task.shares);
  }
  void OnRealtimeCountChanged(Cpu cpu) final { Recount(cpu, 0); }
  linux26::Slice SliceOf(const linux26::Task& task) const final;
  bool NewlyIdleCpuTakesWarmTasks() const final { return false; }

  void EndSlice(Task& task);
  void PromoteIfDue(Cpu cpu, Task* current);
  void SuspendIfOverHardCap(Task& task);

  void StartAfresh(Task& task, bool may_hold_kernel_locks = false);
  int Place(Task& task, bool may_hold_kernel_locks = false);
  int PriorityFromBase(const Task& task, bool may_hold_kernel_locks = false) const;
  int64_t FullSliceTicks(const Task& task) const;

  CpuState& AgedState(Cpu cpu);
  void PausePromotion(Cpu cpu);
  void Recount(Cpu cpu, int added_shares);
  int64_t TakeUncountedNs(Task& task) const;
  int64_t TicksFor(const sdk::Tunable& milliseconds) const;

  const int bonus_levels_;
  bool ages_eagerly_ = false;
  std::vector<CpuState> cpus_;

  sdk::Tunable time_slice_;
  sdk::Tunable promotion_interval_;
  sdk::Tunable promotion_floor_;
  sdk::Tunable promotion_scaled_;
  sdk::Tunable round_robin_slice_;
  sdk::Tunable background_multiplier_;
  sdk::Tunable strict_hard_cap_;
  sdk::Attribute soft_cap_;
  sdk::Attribute hard_cap_;
};

}  // namespace plugsched::spa
