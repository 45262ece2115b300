// The arithmetic of staircase: the length and number of a task's steps, and the step on which the
// task starts after a sleep.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/linux26/task.h"

namespace plugsched::staircase {

inline constexpr int kBottomPriority = linux26::StaticPriority(linux26::kWeakestNice);
inline constexpr int64_t kStepMs = 5;
inline constexpr int64_t kComputeStepMs = 100;

struct Task : linux26::Task {
  void LoseBonusPoint() { bonus = std::max(0, bonus - 1); }

  int bonus = 0;  // the levels by which its whole staircase is raised
  int64_t descent_left_ticks = 0;
  int64_t step_left_ticks = 0;
  int64_t stamp_ns = 0;       // of its latest wake-up, dispatch or reschedule
  int64_t last_stint_ns = 0;  // what it ran between its last two reschedules
  int64_t debt_ns = 0;        // running that sleep has not paid off
  int64_t part_tick_ns = 0;   // carried towards the next tick that counts
  bool forked = false;        // since its last wake-up
  bool yielded = false;
};

// A bonus can lift the top step to PR 0 and no further.
constexpr int MostBonus(int nice) { return linux26::StaticPriority(nice); }

struct Stairs {
  int64_t step_ticks;
  int64_t descent_ticks;
};

// There is a step for each level from the task's static priority to the bottom.
constexpr Stairs StairsFor(int nice, bool compute, int hz) {
  const int64_t step_ms = (compute ? kComputeStepMs : kStepMs) + std::max(0, -nice);
  const int64_t step_ticks = sdk::MillisecondsToTicks(step_ms, hz);
  return {step_ticks, step_ticks * (kBottomPriority + 1 - linux26::StaticPriority(nice))};
}

inline int PriorityOf(const Task& task, Stairs stairs, int bonus) {
  const int64_t used_ticks = std::max<int64_t>(0, stairs.descent_ticks - task.descent_left_ticks);
  const auto steps_down = static_cast<int>(used_ticks / stairs.step_ticks);
  return std::min(kBottomPriority, linux26::StaticPriority(task.nice()) - bonus + steps_down);
}

inline void StartAtTop(Task& task, Stairs stairs) {
  task.descent_left_ticks = stairs.descent_ticks;
  task.step_left_ticks = stairs.step_ticks;
}

// Starts the task as far down the stairs as its debt reaches.
inline void Resume(Task& task, Stairs stairs, int64_t tick_ns) {
  const int64_t owed_ticks = task.debt_ns / tick_ns;
  if (owed_ticks >= stairs.descent_ticks) {
    task.LoseBonusPoint();
    task.debt_ns -= stairs.descent_ticks * tick_ns;
    return;
  }
  task.descent_left_ticks = stairs.descent_ticks - owed_ticks;
  const int64_t part_step_ticks = task.descent_left_ticks % stairs.step_ticks;
  if (part_step_ticks != 0) task.step_left_ticks = part_step_ticks;
}

// Sets a sleep against the task's debt, which decides its bonus and the step that it starts on.
inline void SettleDebt(Task& task, Stairs stairs, int64_t tick_ns, int64_t sleep_ns,
                       bool sleep_counts) {
  const int64_t descent_ns = stairs.descent_ticks * tick_ns;
  StartAtTop(task, stairs);
  task.debt_ns += task.last_stint_ns;
  if (task.debt_ns >= descent_ns && sleep_ns < descent_ns) {
    task.LoseBonusPoint();
    task.debt_ns = std::max<int64_t>(0, task.debt_ns - descent_ns - sleep_ns);
  } else if (sleep_counts && sleep_ns >= task.debt_ns) {
    // The bonus climbs towards the ratio of sleep to running.
    const int64_t deserved = sleep_ns / (task.debt_ns + 1);
    if (task.bonus < std::min<int64_t>(deserved, MostBonus(task.nice()))) ++task.bonus;
    task.debt_ns = 0;
  } else {
    if (sleep_counts) task.debt_ns -= sleep_ns;
    Resume(task, stairs, tick_ns);
  }
}

}  // namespace plugsched::staircase
