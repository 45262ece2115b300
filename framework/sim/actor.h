// The state of a simulated task: its place in its program, its burst, and its relatives.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/model/random.h"
#include "framework/model/sync_rules.h"
#include "framework/model/workload.h"

namespace plugsched {

// What a task must do on a CPU before its next step.
struct Burst {
  Duration work{};    // at speed 1; kNever if the burst never ends
  Time busy_until{};  // a spin ends at this time, however little CPU time the task gets
};

// Where and when a task last ran, which decides how cold its caches are.
struct Footprint {
  Cpu cpu = kNoCpu;
  Time left_at{};
  Duration refill{};  // extra work to refill cold caches, done before the task's own work
};

// A simulated task.
struct Actor : SyncTask<Actor> {
  Actor(const TaskSpec& of, Random stream) : SyncTask(of, stream), spec(&of) {}

  const TaskSpec* spec;
  Burst burst;
  Footprint footprint;

  int64_t steps_begun = 0;
  Time timeout_timer = kNever;  // when its pending timer for a timeout is due
  bool stuck = false;           // blocked until another task acts

  // Kept as the workload wrote them, because a plugin that takes over may know other attributes.
  std::vector<const Setting*> attributes;

  TaskId parent = TaskId::kNone;
  int64_t forks = 0;
  int64_t living_children = 0;
  std::vector<TaskId> dead_children;  // not yet reaped
};

}  // namespace plugsched
