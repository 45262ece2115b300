// Which tasks the what-ifs of a workload apply to.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// Whether `wanted`, which may be a shell pattern, names this task, its kind or its group. The
// subject of a what-if may also be a cgroup that holds the task.
bool Selects(const std::string& wanted, const TaskSpec& spec, int ordinal);

// A removed task never starts, and no other task gets its number or its random stream.
inline bool IsRemoved(const Workload& workload, const TaskSpec& spec, int ordinal) {
  return std::ranges::any_of(workload.what_ifs, [&](const WhatIf& what_if) {
    return what_if.remove && Selects(what_if.tasks, spec, ordinal);
  });
}

// For each kind of task, how many ordinals to try in order to learn what a pattern selects. Of a
// kind that is forked very often, the first thousand or so stand for all.
std::vector<int> OrdinalsToTry(const Workload& workload);

// What the removals leave of one kind of task. A removed task takes its descendants with it.
struct Survivors {
  int initial = 0;           // how many still start without a parent
  bool any = false;          // some task of this kind can still start
  bool named = false;        // a removal names some of them
  bool lost_parent = false;  // a task that would have forked some of them is gone

  bool lost_some() const { return named || lost_parent; }
};

std::vector<Survivors> SurvivorsOf(const Workload& workload);

}  // namespace plugsched
