// One CPU, as placement and balancing see it: its tasks at every depth of the cgroup tree (its
// "members"), the task that is running, and the load figures of its root queue.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/fair/branch.h"
#include "schedulers/fair/entity_queue.h"
#include "schedulers/fair/load_sums.h"
#include "schedulers/fair/system.h"
#include "schedulers/fair/task.h"

namespace plugsched::fair {

// A task fits a CPU if it would use less than four fifths of it.
constexpr bool Fits(int64_t util, int64_t capacity) { return 5 * util < 4 * capacity; }

class RunQueue {
 public:
  RunQueue(const System& system, Cpu cpu);
  void SetRoot(EntityQueue& root) { root_ = &root; }

  // ---- What other CPUs see ----

  Cpu cpu() const { return cpu_; }
  const Domains::Place& place() const { return place_; }
  EntityQueue& root() const { return *root_; }
  Task* current() const { return current_; }
  // A task beneath a throttled cgroup is not counted.
  int members() const { return count_.tasks; }
  int delayed_members() const { return count_.delayed; }
  // Members, and real-time and deadline tasks.
  int tasks() const { return members() + (taken_ ? std::max(1, info_.realtime_tasks) : 0); }
  bool idle() const { return members() == 0 && !taken_; }
  // Idle, or as good as idle to a task that has nothing idle on its path.
  bool free() const { return members() == count_.idle && !taken_; }
  int64_t idle_since_ns() const { return changed_over_ns_; }
  bool IsCoreIdle() const;
  // Whether the CPUs of the machine differ in capacity.
  bool mixed_machine() const { return mixed_machine_; }

  // To be called before reading the figures below. It takes the place of updates at every tick.
  void Refresh() {
    if (clock_.now_ns >= stale_at_ns_) Track();
  }
  // The averages and the capacity do not drift before this time.
  int64_t stale_at_ns() const { return stale_at_ns_; }
  const Averages& averages() const { return averages_; }
  int64_t load() const { return averages_.load(); }
  int64_t util() const { return std::min(std::max(averages_.util(), estimates_), full_capacity_); }
  // An entity's part of the CPU's load, as Linux rounds it: a hog in the root cgroup counts 1023.
  int64_t HierarchicalLoad(const Entity& entity) const {
    if (Branch* branch = entity.queue->branch()) return branch->HierarchicalLoad(entity);
    return entity.load() * load() / (load() + 1);
  }
  // The same, but with no rounding for a task in the root cgroup.
  int64_t LoadOf(const Task& task) const {
    return task.queue->branch() != nullptr ? HierarchicalLoad(task) : task.load();
  }
  int64_t UtilWithout(const Task& member) const;
  // What the real-time and deadline classes leave.
  int64_t capacity() const { return capacity_; }
  // The load of the running task if it needs a larger CPU, and otherwise 0.
  int64_t misfit_load() const { return misfit_load_; }
  // Whether another CPU could relieve this one, if affinity allows.
  bool NeedsRelief() const { return tasks() > 1 || misfit_load_ != 0; }

  // What this CPU adds to the sums of its domains.
  LoadSums sums() const {
    return {.cpus = 1,
            .idle_cpus = idle() ? 1 : 0,
            .tasks = tasks(),
            .members = members(),
            .capacity = capacity(),
            .load = load(),
            .util = util(),
            .runnable = averages_.runnable(),
            .most_tasks = tasks(),
            .misfit_load = misfit_load()};
  }
  // To be called when anything but the passing of time changes those figures.
  void InvalidateSums() const { place_.cpu->InvalidateSums(); }

  // The members and the throttled tasks, starting with the one that has gone longest without
  // joining or being picked.
  const sdk::Queue<Task>& by_age() const { return by_age_; }
  void MakeYoungest(Task& member) {
    by_age_.Unlink(member);
    by_age_.PushBack(member);
  }

  // ---- Load tracking ----

  // A small CPU's clock runs slow while it is busy and catches up when it idles, so that the same
  // work comes to the same util on any CPU.
  int64_t TrackingClock() const {
    const int64_t now_ns = clock_.now_ns;
    if (!runs_slow_) [[likely]]
      return now_ns;
    return changed_over_ns_ + (now_ns - changed_over_ns_) * full_capacity_ / kFullScale;
  }
  // Nobody reads the averages of a machine's only CPU, so they are not kept.
  bool solitary() const { return solitary_; }
  static void ReviseEstimate(Task& blocked, const Dialect& dialect);

  // ---- Changes of hands ----

  // Whether a task that has just joined could preempt a running one. If the CPU is idle instead,
  // this asks for a pick.
  bool IsContestedBy(const Task& task) const;
  // A request made in between is answered by that very pick, so it is not passed on.
  void BeginPick() { picking_ = true; }
  void EndPick();
  void Reschedule() const {
    if (!picking_) system_.Reschedule(cpu_);
  }
  void SetTaken(bool taken);
  void ReviewMisfit() {
    if (mixed_machine_) [[unlikely]]
      MarkMisfit();
  }

 private:
  // The CPU's queues keep its counts and averages up to date.
  friend class EntityQueue;

  void Track() { Track(TrackingClock()); }
  void Track(int64_t clock_ns) {
    if (!averages_.IsAt(clock_ns) && !solitary_) AdvanceAverages(clock_ns);
  }
  void AdvanceAverages(int64_t clock_ns);
  void AdvanceRealtimeAverages(int64_t clock_ns);
  void Count(const Task& task, int sign);
  void CountEstimate(const Task& task, int sign);
  void CountNested(const Headcount& change, int sign);
  void SetBusy(bool busy);
  void MarkMisfit();
  void ReviewCrowding();
  void SetCrowded(bool crowded);

  const System& system_;
  const ps_clock& clock_;
  const ps_cpu& info_;
  const Domains::Place place_;
  const Cpu cpu_;
  const bool solitary_;
  const bool mixed_machine_;
  const int64_t full_capacity_;

  EntityQueue* root_ = nullptr;
  sdk::Queue<Task> by_age_;
  Task* current_ = nullptr;
  Headcount count_;
  int64_t estimates_ = 0;  // of the tasks that are awake

  bool taken_ = false;
  bool busy_ = false;       // as of the last pick, or taken since
  bool runs_slow_ = false;  // busy, and not of full capacity
  bool picking_ = false;
  bool crowded_ = false;
  int64_t changed_over_ns_ = 0;  // between busy and idle

  int64_t stale_at_ns_ = 0;
  int64_t capacity_;
  int64_t misfit_load_ = 0;
  Averages averages_;
  Averages realtime_averages_;
};

}  // namespace plugsched::fair

#include "schedulers/fair/run_queue_steps.h"
