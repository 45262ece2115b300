#include "framework/study/generate/edit.h"

#include <numeric>
#include <set>
#include <utility>

#include "framework/input/cgroup_warnings.h"
#include "framework/input/workload_reader.h"
#include "framework/model/barrier_size.h"
#include "framework/model/request_routes.h"
#include "framework/report/workload_toml.h"

namespace plugsched {
namespace {

// Points the end of each loop at its start again, after steps have moved.
void RelinkLoops(std::vector<Step>& steps) {
  std::vector<int> open_loops;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (steps[i].action == Action::kLoop) open_loops.push_back(i);
    if (steps[i].action != Action::kEndLoop) continue;
    steps[i].object = open_loops.back();
    open_loops.pop_back();
  }
}

// Returns kNoObject if every task either starts or is forked.
int FirstUnforkedTask(const Workload& workload) {
  std::vector<bool> forked(workload.tasks.size());
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      if (step.action == Action::kFork) forked[step.object] = true;
    }
  }
  for (int index = 0; index < std::ssize(workload.tasks); ++index) {
    if (workload.tasks[index].count == 0 && !forked[index]) return index;
  }
  return kNoObject;
}

void ChangeSpan(Span& span, const std::function<Duration(Duration)>& change) {
  if (span.distribution != kNoObject) return;
  const auto changed = [&](Duration length) {
    if (length == Duration(0) || length == kNever) return length;
    return std::clamp(change(length), Duration(1), kLongestRun);
  };
  const bool is_range = span.low != span.high;
  span.low = changed(span.low);
  span.high = is_range ? changed(span.high) : span.low;
  if (span.low > span.high) std::swap(span.low, span.high);
}

}  // namespace

// With no file name, an error does not cite a line of a text that the user has never seen.
absl::StatusOr<Workload> ReadBack(const Workload& workload) {
  return ParseWorkload(WorkloadToml(workload), "");
}

int TaskCount(const Workload& workload) {
  int count = 0;
  for (const TaskSpec& task : workload.tasks) count += std::max(task.count, 1);
  return count;
}

void SetCount(TaskSpec& task, int count) {
  task.count = count;
  task.numbered = count != 1;
}

std::vector<Cpu> CpuRange(int64_t first, int64_t last) {
  std::vector<Cpu> cpus(last - first + 1);
  std::iota(cpus.begin(), cpus.end(), static_cast<Cpu>(first));
  return cpus;
}

std::vector<StepRange> TopLevelSteps(const TaskSpec& task) {
  const std::vector<Step>& steps = task.steps;
  std::vector<StepRange> ranges;
  int depth = 0;
  for (size_t begin = 0, i = 0; i < steps.size(); ++i) {
    if (steps[i].action == Action::kLoop) ++depth;
    if (steps[i].action == Action::kEndLoop) --depth;
    // The step that starts a loop's timer belongs with the loop.
    const bool opens_loop = steps[i].action == Action::kStartTimer && i + 1 < steps.size() &&
                            steps[i + 1].action == Action::kLoop;
    if (depth == 0 && !opens_loop) ranges.push_back({std::exchange(begin, i + 1), i + 1});
  }
  return ranges;
}

void ReplaceSteps(TaskSpec& task, StepRange range, const std::vector<Step>& replacement) {
  std::vector<Step>& steps = task.steps;
  const auto place = steps.erase(steps.begin() + static_cast<ptrdiff_t>(range.begin),
                                 steps.begin() + static_cast<ptrdiff_t>(range.end));
  steps.insert(place, replacement.begin(), replacement.end());
  RelinkLoops(steps);
}

void EraseStepsIf(TaskSpec& task, const std::function<bool(const Step&)>& matches) {
  std::vector<Step> kept;
  for (const Step& step : task.steps) {
    if (step.action == Action::kEndLoop && kept.back().action == Action::kLoop) {
      kept.pop_back();
    } else if (step.action == Action::kLoop || step.action == Action::kEndLoop || !matches(step)) {
      kept.push_back(step);
    }
  }
  ReplaceSteps(task, {0, task.steps.size()}, kept);
}

Step ChangeStep(Workload& workload, const Properties& change, int target) {
  workload.changes.push_back(change);
  return {Action::kChange, static_cast<int>(workload.changes.size()) - 1, target};
}

int* TargetTask(Step& step) {
  if (step.action == Action::kFork || step.action == Action::kKill) return &step.object;
  const bool changes_others = step.action == Action::kChange && step.second_object != kNoObject;
  return changes_others ? &step.second_object : nullptr;
}

void RemoveTask(Workload& workload, int index) {
  workload.tasks.erase(workload.tasks.begin() + index);
  for (TaskSpec& task : workload.tasks) {
    EraseStepsIf(task, [&](Step step) {
      const int* target = TargetTask(step);
      return target != nullptr && *target == index;
    });
    for (Step& step : task.steps) {
      if (int* target = TargetTask(step); target != nullptr && *target > index) --*target;
    }
  }
}

void RemoveUnforkedTasks(Workload& workload) {
  for (int index = FirstUnforkedTask(workload); index != kNoObject;
       index = FirstUnforkedTask(workload)) {
    RemoveTask(workload, index);
  }
}

void RemoveLooseRequests(Workload& workload) {
  if (workload.requests.empty()) return;
  RequestRoutes routes(workload);
  std::erase_if(workload.arrivals,
                [&](const Arrivals& arrivals) { return !routes.LeadsToEnd(arrivals); });
  std::set<int> begun;
  for (const Arrivals& arrivals : workload.arrivals) begun.insert(arrivals.request);
  for (int task = 0; task < std::ssize(workload.tasks); ++task) {
    EraseStepsIf(workload.tasks[task], [&](const Step& step) {
      if (step.action != Action::kBeginRequest) return false;
      const bool can_end = routes.LeadsToEnd(RequestRoutes::Trail::kEmpty, task, step.object);
      if (can_end) begun.insert(step.object);
      return !can_end;
    });
  }
  for (TaskSpec& task : workload.tasks) {
    EraseStepsIf(task, [&](const Step& step) {
      return step.action == Action::kEndRequest && !begun.contains(step.object);
    });
  }
}

void RemoveCgroup(Workload& workload, const std::string& path) {
  const auto lifted = [&](const std::string& old_path) {
    if (!IsInCgroup(old_path, path)) return old_path;
    const std::string new_path = path.substr(0, path.rfind('/')) + old_path.substr(path.size());
    return new_path.empty() ? std::string(kRootCgroup) : new_path;
  };
  for (CgroupSpec& cgroup : std::exchange(workload.cgroups, {})) {
    if (cgroup.path == path) continue;
    cgroup.path = lifted(cgroup.path);
    // A child may have the name of one of its new siblings, and the two then become one.
    if (std::ranges::count(workload.cgroups, cgroup.path, &CgroupSpec::path) == 0)
      workload.cgroups.push_back(cgroup);
  }
  for (Properties& change : workload.changes) {
    if (change.cgroup) change.cgroup = lifted(*change.cgroup);
  }
  for (TaskSpec& task : workload.tasks) {
    std::optional<std::string>& cgroup = task.properties.cgroup;
    if (cgroup) cgroup = lifted(*cgroup);
  }
}

void RemoveUnusedCgroups(Workload& workload) {
  std::set<std::string> occupied;
  AddOccupiedCgroups(workload, occupied);
  std::erase_if(workload.cgroups,
                [&](const CgroupSpec& cgroup) { return !occupied.contains(cgroup.path); });
}

void ResizeBarriers(const Workload& original, Workload& edited) {
  const std::vector<int64_t> old_users = DefaultBarrierSizes(original);
  const std::vector<int64_t> new_users = DefaultBarrierSizes(edited);
  for (size_t i = 0; i < old_users.size(); ++i) {
    if (original.barriers[i].parties == old_users[i]) edited.barriers[i].parties = new_users[i];
  }
}

void ChangeLengths(Workload& workload, const std::function<Duration(Duration)>& change) {
  for (TaskSpec& task : workload.tasks) {
    ChangeSpan(task.start, change);
    for (Step& step : task.steps) ChangeSpan(step.span, change);
  }
  for (Arrivals& arrivals : workload.arrivals) ChangeSpan(arrivals.every, change);
}

}  // namespace plugsched
