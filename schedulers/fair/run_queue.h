// The part of a CPU's run queue that does not depend on the order of its tasks: which tasks are on
// the queue (its "members"), which task is running, and the load figures that other CPUs read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "plugsched/sdk.h"
#include "schedulers/fair/system.h"
#include "schedulers/fair/task.h"

namespace plugsched::fair {

// A task fits a CPU if it would use less than four fifths of it.
constexpr bool Fits(int64_t util, int64_t capacity) { return 5 * util < 4 * capacity; }

class RunQueue {
 public:
  RunQueue(const System& system, Cpu cpu);

  // ---- What other CPUs see ----

  Cpu cpu() const { return cpu_; }
  const Domains::Place& place() const { return place_; }
  Task* current() const { return current_; }
  int members() const { return members_.size(); }
  int delayed_members() const { return delayed_members_; }
  // Members and real-time tasks.
  int tasks() const { return members() + (taken_ ? std::max(1, info_.realtime_tasks) : 0); }
  bool idle() const { return members() == 0 && !taken_; }
  // Idle, or as good as idle to a task of any other policy.
  bool free() const { return members() == idle_policy_members_ && !taken_; }
  int64_t idle_since_ns() const { return changed_over_ns_; }
  bool IsCoreIdle() const;

  // To be called before reading the figures below. It takes the place of updates at every tick.
  void Refresh() {
    if (system_.now_ns() >= stale_at_ns_) Track();
  }
  const Averages& averages() const { return averages_; }
  int64_t load() const { return averages_.load(); }
  int64_t util() const { return std::min(std::max(averages_.util(), estimates_), full_capacity_); }
  // A task's part of the CPU's load, as kernels with group scheduling round it: a hog counts 1023.
  int64_t HierarchicalLoad(const Task& task) const { return task.load() * load() / (load() + 1); }
  int64_t UtilWithout(const Task& member) const;
  // What the real-time class leaves.
  int64_t capacity() const { return capacity_; }
  // The load of the running task if it needs a larger CPU, and otherwise 0.
  int64_t misfit_load() const { return misfit_load_; }
  // Whether another CPU could relieve this one, if affinity allows.
  bool NeedsRelief() const { return tasks() > 1 || misfit_load_ != 0; }

  // The members, starting with the one that has gone longest without joining or being picked.
  const sdk::Queue<Task>& by_age() const { return members_; }
  void MakeYoungest(Task& member) {
    members_.Unlink(member);
    members_.PushBack(member);
  }

  // ---- Load tracking ----

  // Brings the averages of a task whose home this is up to date, and the CPU's with them.
  void Track(Task& task) {
    TrackOnly(task);
    Track();
  }
  // A task's util as it stands now. Changes nothing.
  int64_t PresentUtil(const Task& task) const;

  // Becomes the home of a task that is not a member anywhere, and takes over its share of load.
  void Adopt(Task& task) {
    if (task.home != this) AdoptStranger(task);
  }
  void Disown(Task& task);
  void ReviseEstimate(Task& blocked) const;
  void SetPinned(Task& member, bool pinned);

  // ---- Changes of hands ----

  // A request made in between is answered by that very pick, so it is not passed on.
  void BeginPick() { picking_ = true; }
  void EndPick();
  void Reschedule() const {
    if (!picking_) system_.Reschedule(cpu_);
  }
  void SetTaken(bool taken);
  void ReviewMisfit() {
    if (mixed_machine_) MarkMisfit();
  }

 protected:
  // How a task that has just joined stands against the running one, before their times are
  // compared.
  enum class Contest : uint8_t { kNone, kOutranks, kOpen };
  Contest ContestFor(const Task& task) const;

  const System& system() const { return system_; }
  int64_t total_weight() const { return total_weight_; }
  bool HasOnlyIdlePolicy() const { return members() > 0 && members() == idle_policy_members_; }

  void Add(Task& task);
  void Remove(Task& task, Standing standing);
  void SetCurrent(Task* task);
  void SetDelayed(Task& member, bool delayed);

  // How long the running task has run since this was last asked, or since it was switched in.
  int64_t TakeUnchargedNs() {
    if (current_ == nullptr) return 0;
    return system_.now_ns() - std::exchange(charged_ns_, system_.now_ns());
  }

 private:
  friend void UpdateWeight(Task& task);

  // A small CPU's clock runs slow while it is busy and catches up when it idles, so that the same
  // work comes to the same util on any CPU.
  int64_t TrackingClock() const {
    const int64_t now_ns = system_.now_ns();
    if (full_capacity_ == kFullScale || !busy_) return now_ns;
    return changed_over_ns_ + (now_ns - changed_over_ns_) * full_capacity_ / kFullScale;
  }
  Averages::Input InputOf(const Task& task) const {
    return {.load = task.member() ? 1 : 0,
            .runnable = task.member() && !task.delayed ? 1 : 0,
            .running = &task == current_};
  }
  void TrackOnly(Task& task) const {
    const int64_t clock_ns = TrackingClock();
    if (task.averages.IsAt(clock_ns)) return;
    task.averages.Advance(clock_ns, InputOf(task), task.weight.value());
  }
  // Nobody reads the averages of a machine's only CPU.
  void Track() {
    if (!solitary_ && !averages_.IsAt(TrackingClock())) AdvanceAverages();
  }
  void AdvanceAverages();
  void AdoptStranger(Task& task);
  int64_t InitialUtil(const Task& task) const;
  void Own(Task& task);
  void Count(const Task& task, int sign);
  void SetBusy(bool busy);
  void MarkMisfit();
  void ReviewCrowding();

  const System& system_;
  const ps_cpu& info_;
  const Domains::Place place_;
  const Cpu cpu_;
  const bool solitary_;
  const bool mixed_machine_;
  const int64_t full_capacity_;

  sdk::Queue<Task> members_;
  Task* current_ = nullptr;
  int64_t charged_ns_ = 0;
  int64_t total_weight_ = 0;
  int64_t estimates_ = 0;  // of the members that are awake
  int idle_policy_members_ = 0;
  int delayed_members_ = 0;
  int pinned_members_ = 0;

  bool taken_ = false;
  bool busy_ = false;  // as of the last pick, or taken since
  bool picking_ = false;
  bool crowded_ = false;
  int64_t changed_over_ns_ = 0;  // between busy and idle

  int64_t stale_at_ns_ = 0;
  int64_t capacity_;
  int64_t misfit_load_ = 0;
  Averages averages_;
  Averages realtime_averages_;
};

// Takes up the present nice and policy of a task that is not a member.
void UpdateWeight(Task& task);

}  // namespace plugsched::fair

#include "schedulers/fair/run_queue_steps.h"
