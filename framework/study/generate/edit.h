// Ways to change a Workload that keep its parts consistent. Steps refer to tasks, objects and loops
// by index, so adding or removing a part means renumbering others. The random generator, the
// shrinker and the hunt's mutator are built from these functions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"

namespace plugsched {

// Returns the workload as it would be after being saved and read again, or the reader's reason for
// refusing it. An edit can make a workload invalid, for example by removing a pipe's only writer.
// Run this copy rather than the edited workload, so that a saved file repeats the run exactly.
absl::StatusOr<Workload> ReadBack(const Workload& workload);

// Returns the index of the object that has the name of `object`, and adds `object` if none has.
template <class Object>
int Declare(std::vector<Object>& objects, const Object& object) {
  const auto index = std::ranges::find(objects, object.name, &Object::name) - objects.begin();
  if (index == std::ssize(objects)) objects.push_back(object);
  return static_cast<int>(index);
}

// Counts the tasks that exist at the start, and one for each kind of task that is only forked.
int TaskCount(const Workload& workload);

// As in a file, the tasks are numbered unless there is exactly one.
void SetCount(TaskSpec& task, int count);

// The CPUs from `first` to `last`, both included.
std::vector<Cpu> CpuRange(int64_t first, int64_t last);

inline bool RunsForever(const Step& step) { return step.span.low == kNever; }
inline bool UsesPipe(const Step& step) {
  return step.action == Action::kRead || step.action == Action::kWrite;
}

// The steps of a task from index `begin` up to, but not including, index `end`.
struct StepRange {
  size_t begin = 0;
  size_t end = 0;
};

// Splits a task's steps into the elements of its `do` list. Each is one step, or one whole loop.
std::vector<StepRange> TopLevelSteps(const TaskSpec& task);

// Replaces the steps in `range`. An empty range inserts steps, and an empty replacement erases
// them.
void ReplaceSteps(TaskSpec& task, StepRange range, const std::vector<Step>& replacement);

// Erases the task's steps that match, and any loop that is left empty.
void EraseStepsIf(TaskSpec& task, const std::function<bool(const Step&)>& matches);

// Adds `change` to the workload, and returns a step that applies it to the tasks of kind `target`,
// or to the task itself if that is kNoObject.
Step ChangeStep(Workload& workload, const Properties& change, int target);

// Points to the index of the task that the step forks, kills or changes. Null for any other step.
int* TargetTask(Step& step);

// Also erases the steps that fork, kill or change the task.
void RemoveTask(Workload& workload, int index);

// Removes each task that does not exist at the start and that no step forks.
void RemoveUnforkedTasks(Workload& workload);

// Removes the arrivals and `begin` steps whose requests can no longer reach an `end` step, and then
// the `end` steps of requests that nothing begins.
void RemoveLooseRequests(Workload& workload);

// The cgroup's tasks and children move up to its parent. `path` must not be the root.
void RemoveCgroup(Workload& workload, const std::string& path);

// Removes the settings of each cgroup that no task can be in or beneath.
void RemoveUnusedCgroups(Workload& workload);

// Call this after editing a copy of `original`. A barrier that waited for all of its users still
// does so, however many users it has in `edited`.
void ResizeBarriers(const Workload& original, Workload& edited);

// Passes every length of time in the tasks and the arrivals through `change`, except 0, "forever"
// and those that come from a Distribution. A task's start comes before its steps, and the two ends
// of a range are two lengths.
void ChangeLengths(Workload& workload, const std::function<Duration(Duration)>& change);

}  // namespace plugsched
