// A simulated task: where it is in its program, and what it is in the middle of.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "framework/model/random.h"
#include "framework/model/waits.h"
#include "framework/model/workload.h"
#include "plugsched/sdk/queue.h"

namespace plugsched {

// What a task must do on a CPU before its next step.
struct Burst {
  Duration work{};    // at speed 1; kNever if it has no end
  Time busy_until{};  // by the clock
};

// What is left of a task on the CPUs.
struct Footprint {
  Cpu cpu = kNoCpu;
  Time left_at{};
  Duration refill{};  // work that it owes to cold caches, done before its own
};

// The link holds it in the queue of whatever it waits for.
struct Actor : sdk::Link<>, Pace {
  Actor(const TaskSpec& of, Random stream) : Pace{Cursor(of)}, spec(&of), random(stream) {}

  const TaskSpec* spec;
  TaskId id = TaskId::kNone;
  Random random;
  Burst burst;
  Footprint footprint;

  const Step* step = nullptr;  // the latest that it began
  int64_t steps_begun = 0;
  bool retry = false;      // it blocked in that step, and must try it again
  int64_t items_left = 0;  // of that step's read or write
  bool stuck = false;      // blocked until another task acts
  int awaited_mutex = kNoObject;
  sdk::Queue<Actor>* waits_in = nullptr;  // the last queue that it joined

  std::vector<const Setting*> attributes;  // as written, since a later plugin may know others

  TaskId parent = TaskId::kNone;
  int64_t forks = 0;
  int64_t living_children = 0;
  std::vector<TaskId> dead_children;  // not yet reaped
};

}  // namespace plugsched
