// The base of a plugin's per-cgroup state. A plugin that knows cgroups names this class, or a class
// derived from it, as the second argument of sdk::Scheduler. The SDK constructs one for each
// cgroup.
//
// The shortest way to honour cgroup weights is to keep one flat queue, and to charge each task
// according to its share of the whole tree:
//
//   CgroupOf(task).AddWeight(1024);      // when the task becomes runnable
//   task.vruntime += ran_ns / CgroupOf(task).ShareOf(1024);
//   CgroupOf(task).RemoveWeight(1024);   // when it is dequeued
//
// When a runnable task moves (PS_CHANGE_CGROUP), remove its weight from the old cgroup and add it
// to the new one.
#pragma once

#include <cstdint>
#include <utility>

#include "plugsched/abi.h"
#include "plugsched/sdk/cpu_set.h"
#include "plugsched/sdk/queue.h"

namespace plugsched::sdk {

// Tags the link that holds a cgroup in Scheduler::cgroups().
struct EveryCgroup;

// See ps_cgroup for the meaning of each property. None can be read from a constructor.
class Cgroup : public Link<EveryCgroup> {
 public:
  const ps_cgroup& raw() const { return *raw_; }
  ps_cgroup_id id() const { return raw_->id; }
  const char* path() const { return raw_->path; }
  int depth() const { return raw_->depth; }
  bool is_root() const { return parent_ == nullptr; }
  int weight() const { return raw_->weight; }
  int shares() const { return raw_->shares; }
  bool idle() const { return raw_->idle != 0; }

  // Whether its own quota has run out on the CPU.
  bool IsThrottledOn(Cpu cpu) const { return CpuSpan(raw_->throttled).Contains(cpu); }

  // A member with this weight has become runnable, or has stopped being so. While a cgroup has
  // runnable members, it counts in its parent with its shares.
  void AddWeight(int64_t weight) {
    runnable_weight_ += weight;
    UpdateParent();
  }
  void RemoveWeight(int64_t weight) { AddWeight(-weight); }

  // The part of the whole machine, from 0 to 1, to which the weights entitle a runnable member.
  double ShareOf(int64_t weight) const {
    const double share = static_cast<double>(weight) / static_cast<double>(runnable_weight_);
    return is_root() ? share : share * parent_->ShareOf(weight_in_parent_);
  }

 private:
  template <class>
  friend class Table;

  void UpdateParent() {
    const int64_t wanted = runnable_weight_ > 0 && !is_root() ? shares() : 0;
    if (wanted != weight_in_parent_)
      parent_->AddWeight(wanted - std::exchange(weight_in_parent_, wanted));
  }

  const ps_cgroup* raw_ = nullptr;
  Cgroup* parent_ = nullptr;
  int64_t runnable_weight_ = 0;
  int64_t weight_in_parent_ = 0;
};

// The default second argument of sdk::Scheduler, with which a plugin sees flat tasks.
struct NoCgroups : Cgroup {};

}  // namespace plugsched::sdk
