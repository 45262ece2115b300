// The per-task state that every scheduler of the Linux 2.6 family shares.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"

namespace plugsched::linux26 {

using sdk::Cpu;
using sdk::kNoCpu;

inline constexpr int kStrongestNice = -20;
inline constexpr int kWeakestNice = 19;

// Priorities are held as top shows them: the kernel's own number less 100. Smaller is better.
constexpr int StaticPriority(int nice) { return nice - kStrongestNice; }

// Where a task was when a quota took it away. See ParkedTasks.
struct Parking {
  ps_cgroup_id cgroup = 0;  // 0 if the task is not parked
  Cpu cpu = 0;
  int64_t round = 0;
};

struct Task : sdk::Task {
  // Hides the core's nice, whose range is one longer than Linux's.
  int nice() const { return linux_nice; }
  bool kernel_thread() const { return kind() == PS_KIND_KERNEL; }

  // A running task stays in its run queue.
  bool queued() const { return sdk::Queue<Task>::IsQueued(*this); }
  bool parked() const { return parking.cgroup != 0; }

  int linux_nice = 0;
  int priority = 0;
  Cpu home = 0;                   // whose run queue holds it, or last did
  Cpu exec_destination = kNoCpu;  // where it goes once it is off its CPU
  ps_task_id parent_id = PS_NO_TASK;
  int64_t last_ran_ns = -sdk::kSecond;  // one that never ran is cold in every cache
  Parking parking;

  // Where it was put in its run queue. Only RunQueue reads these.
  int queued_in_array = 0;
  int queued_at_level = 0;
  int64_t queued_after_promotions = 0;
};

}  // namespace plugsched::linux26
