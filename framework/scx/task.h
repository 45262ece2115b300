// The sched_ext core's tasks and cgroups. Each owns the region of the struct that schedulers see.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "framework/model/time.h"
#include "framework/scx/constants.h"
#include "framework/scx/cpumask.h"
#include "framework/scx/dispatch_queue.h"
#include "framework/scx/kernel_structs.h"
#include "plugsched/abi.h"

namespace plugsched::scx {

struct Cgroup {
  static constexpr char kWhat[] = "a cgroup";

  Address address = 0;
  int64_t level = 0;
  int32_t weight = 0;  // as the scheduler was last told
};

// A scheduler's request to put a task into a dispatch queue.
struct Insertion {
  Task* task = nullptr;
  uint64_t dsq_id = 0;
  uint64_t flags = 0;
  const char* by = "the kernel";
  std::optional<uint32_t> site;  // the instruction that asked
};

struct Task {
  static constexpr char kWhat[] = "a task_struct";

  SchedExtEntity& scx() const { return fields->scx; }
  bool is_queued() const { return (scx().flags & kTaskQueued) != 0; }
  Cpu cpu() const { return static_cast<Cpu>(fields->cpu); }
  [[gnu::cold, gnu::noinline]] std::string Name() const {
    return view != nullptr ? view->name : fields->comm;
  }

  Address address = 0;
  TaskStruct* fields = nullptr;
  Cpumask allowed;
  const ps_task* view = nullptr;  // null for a stand-in, and once the task is released

  bool is_enabled = false;  // it is in the sched_ext class
  // A runnable task that is not running is either in a queue or in the scheduler's custody.
  DispatchQueue* queue = nullptr;
  DispatchQueue::Links links;
  bool is_in_custody = false;
  // What ops.select_cpu or ops.enqueue has asked for, until the enqueue carries it out.
  std::optional<Insertion> direct_insertion;

  int64_t charged_until_ns = 0;
  std::optional<int64_t> waiting_since_ns;
  int64_t class_changed_at_ns = 0;
  int wakeups_on_tick = 0;  // in a row, each on a tick that had just ended a slice
};

// For example, "a slice of 20ms".
[[gnu::cold, gnu::noinline]] inline std::string SliceText(uint64_t slice) {
  if (slice > static_cast<uint64_t>(kLongestRun.count())) return "an endless slice";
  return "a slice of " + FormatRoughly(Duration(slice));
}

}  // namespace plugsched::scx
