// The state that CFS and EEVDF keep for each task, and for each cgroup on each CPU.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/fair/pelt.h"
#include "schedulers/fair/timeline.h"
#include "schedulers/fair/weights.h"

namespace plugsched::fair {

using sdk::Cpu;
using sdk::kNoCpu;

class Branch;
class EntityQueue;
class RunQueue;

enum class Standing : uint8_t {
  kNew,       // has never been on a queue
  kMember,    // running, waiting or delayed
  kAsleep,    // left its queue to sleep
  kInTransit  // left it while runnable, for another queue or for a class that the core runs
};

// How often a task wakes a different task from the last, which tells a dispatcher from a partner.
struct Wakees {
  ps_task_id last = PS_NO_TASK;
  int64_t flips = 0;
  int64_t halved_ns = 0;
};

// TimelineNode comes first, so that following its links needs no adjustment of the pointer.
struct Task : TimelineNode, sdk::Task {
  static constexpr int64_t kNever = INT64_MIN;

  bool is_cgroup() const { return branch != nullptr; }
  const char* name() const { return is_cgroup() ? cgroup_name : sdk::Task::name(); }
  bool member() const { return standing == Standing::kMember; }
  int64_t load() const { return averages.load(); }
  int64_t util() const { return std::max(averages.util(), util_estimate); }

  // ---- For every entity ----

  EntityQueue* queue = nullptr;  // holds its share of load, even while it sleeps
  Weight weight;
  Standing standing = Standing::kNew;
  bool idle = false;     // has the idle policy, or stands for an idle cgroup
  bool delayed = false;  // asleep but still a member, as EEVDF allows
  Averages averages;
  int64_t woke_neighbour_ns = kNever;  // when it last woke or forked a task onto its own CPU

  // ---- For a cgroup's entity ----

  Branch* branch = nullptr;  // what it stands for
  const char* cgroup_name = nullptr;

  // ---- For a task ----

  RunQueue* home = nullptr;   // the CPU that `queue` is on; cpu() is only where it last ran
  int64_t util_estimate = 0;  // its demand, remembered across sleeps
  int64_t last_ran_ns = kNever;
  bool pinned = false;  // allowed only one CPU
  int largest_allowed_capacity = 0;
  Cpu destination = kNoCpu;  // where it is to go as soon as it is off its CPU
  Cpu recent_cpu = kNoCpu;   // a second guess for the idle search
  Wakees wakees;
};

// What a queue holds: a task, or the stand-in for a child cgroup's queue. Both have one type, so
// that each rule of a policy is written once. The core has no task behind a stand-in, so check
// is_cgroup() before calling a method of sdk::Task.
using Entity = Task;

// The tasks beneath a queue at any depth, without those that a throttled cgroup holds back.
struct Headcount {
  static Headcount Of(const Task& task) {
    return {1, task.delayed ? 1 : 0, task.idle ? 1 : 0, task.pinned ? 1 : 0};
  }

  int awake() const { return tasks - delayed; }
  void Add(const Headcount& other, int sign) {
    tasks += sign * other.tasks;
    delayed += sign * other.delayed;
    idle += sign * other.idle;
    pinned += sign * other.pinned;
  }

  int tasks = 0;
  int delayed = 0;
  int idle = 0;  // of the idle policy, or beneath an idle cgroup
  int pinned = 0;
};

}  // namespace plugsched::fair
