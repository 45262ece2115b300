// The core's record of each control group.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/core/quota_pool.h"
#include "framework/core/task_table.h"

namespace plugsched {

// A quota's state on one CPU. The Throttler keeps it.
struct CpuQuota {
  Duration balance{};
  Time throttled_since = kNever;  // kNever until the throttle holds a task back

  // The runnable tasks on this CPU whose nearest quota this is.
  sdk::Queue<Task, UnderQuota> tasks;
  // How many runnable tasks beneath the cgroup are on this CPU, of those that the core would park.
  int parkable_tasks = 0;
};

// The state of a cgroup's quota. The Throttler keeps it.
struct Quota {
  QuotaPool pool;
  Duration period;
  std::string reason;  // why a task is throttled, in the words of a kThrottled event
  std::vector<CpuQuota> cpus;
  std::deque<Cpu> throttled_cpus;  // in the order in which they were throttled

  // A timer is 0 while it is not set, and else its serial number.
  uint64_t period_timer = 0;
  uint64_t slack_timer = 0;
  Time next_refill{};
  bool was_used = true;  // something was drawn since the last refill, or throttled at it
};

// The core's record of one cgroup.
struct Cgroup {
  const CgroupSpec& settings() const { return result.settings; }

  // Whether its own quota, or an ancestor's, has run out on the CPU.
  bool IsThrottledOn(Cpu cpu) const { return ThrottledAncestorOn(cpu) != nullptr; }
  const Cgroup* ThrottledAncestorOn(Cpu cpu) const;

  // The next cgroup up the tree that has a quota, or null.
  Cgroup* next_limited() const { return parent != nullptr ? parent->limited : nullptr; }

  ps_cgroup view{};  // what the plugin sees
  Cgroup* parent = nullptr;
  std::vector<Cgroup*> children;
  CgroupResult result;
  int tasks = 0;  // directly in it, and not yet released

  CpuSet cpus;                  // those that its tasks may use
  bool restricts_cpus = false;  // `cpus` lacks some CPU

  Cgroup* limited = nullptr;     // itself or its nearest ancestor that has a quota, or null
  std::unique_ptr<Quota> quota;  // null if it has no `max`
  CpuSet throttled;              // where its own quota has run out
  CpuSet occupied;               // where the plugin has said that the cgroup's queue has members

  std::vector<std::max_align_t> storage;
};

// Owns the cgroups, and finds them by path or by id. It starts with the root alone.
class CgroupTable {
 public:
  explicit CgroupTable(int cpu_count);

  Cgroup& root() { return cgroups_.front(); }

  // These return null if there is no such cgroup, or if it has been removed.
  Cgroup* Find(std::string_view path) const;
  Cgroup* Find(ps_cgroup_id id) const {
    const auto index = static_cast<size_t>(id) - PS_ROOT_CGROUP;
    return index < by_id_.size() ? by_id_[index] : nullptr;
  }

  // The parent must exist already.
  Cgroup& Add(const CgroupSpec& settings);

  // Stores new settings, and works out again what the cgroup and those beneath it inherit.
  void Change(Cgroup& cgroup, const CgroupSpec& settings);

  // The cgroup must have no tasks or children. Its result is kept.
  void Remove(Cgroup& cgroup);

  // Returns every cgroup that has not been removed, with parents before their children.
  std::vector<Cgroup*> All() const;

  std::vector<CgroupResult> Results() const;

 private:
  void Inherit(Cgroup& cgroup);

  int cpu_count_;
  std::deque<Cgroup> cgroups_;
  std::vector<Cgroup*> by_id_;
  absl::flat_hash_map<std::string, Cgroup*> by_path_;
};

}  // namespace plugsched
