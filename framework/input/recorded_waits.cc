#include "framework/input/recorded_waits.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_replace.h"
#include "framework/model/status.h"
#include "framework/model/task_counts.h"

namespace plugsched {
namespace {

// The trace reader calls the semaphore that holds a's wake-ups of b "a>b".
bool IsRecordedWakeUp(const Workload& workload, const TaskSpec& waker, const Step& step) {
  return step.action == Action::kPost && workload.semaphores[step.object].name.starts_with(
                                             absl::StrReplaceAll(waker.name, {{" ", "_"}}) + ">");
}

// For each semaphore, whether it holds the wake-ups of a removed task.
std::vector<bool> LostSemaphores(const std::vector<Survivors>& survivors,
                                 const Workload& workload) {
  std::vector<bool> lost(workload.semaphores.size());
  for (size_t kind = 0; kind < survivors.size(); ++kind) {
    if (survivors[kind].any) continue;
    for (const Step& step : workload.tasks[kind].steps) {
      if (IsRecordedWakeUp(workload, workload.tasks[kind], step)) lost[step.object] = true;
    }
  }
  return lost;
}

bool CountsChildren(const Step& step) {
  return (step.action == Action::kJoin && step.number > 0) ||
         (step.action == Action::kFork && step.number > 1);
}

bool NeedsRecount(const TaskSpec& parent, const std::vector<Survivors>& survivors) {
  const auto forks_removed = [&](const Step& step) {
    return step.action == Action::kFork && !survivors[step.object].any;
  };
  return std::any_of(std::ranges::find_if(parent.steps, forks_removed), parent.steps.end(),
                     CountsChildren);
}

// The children that are alive after each wait are those that end last. `ends` is by kind of task.
void Recount(const std::vector<Survivors>& survivors, const std::vector<Time>& ends,
             TaskSpec& parent) {
  std::multimap<Time, Step*> living;  // the forks of the children, by their ends
  int64_t living_removed = 0;
  const auto step_count = static_cast<int>(parent.steps.size());
  for (int index = 0; index < step_count; ++index) {
    Step& step = parent.steps[index];
    const bool is_fork = step.action == Action::kFork;
    if (WaitsForChildren(step)) {
      while (std::ssize(living) > step.number - (is_fork ? 1 : 0)) {
        Step& fork = *living.extract(living.begin()).mapped();
        fork.second_object = index;
        if (!survivors[fork.object].any) --living_removed;
      }
      step.number -= living_removed;
    }
    if (!is_fork) continue;
    step.second_object = step_count;
    living.emplace(ends[step.object], &step);
    if (!survivors[step.object].any) ++living_removed;
  }
}

absl::StatusOr<std::vector<Time>> EndsOfTasks(const Replay& replay, const Workload& workload) {
  PS_ASSIGN_OR_RETURN(const RunResult result, replay());
  std::map<std::string, Time> by_name;
  for (const TaskResult& task : result.tasks) by_name[task.name] = task.end.value_or(kNever);
  std::vector<Time> ends;
  ends.reserve(workload.tasks.size());
  for (const TaskSpec& spec : workload.tasks)
    ends.push_back(by_name.try_emplace(spec.name, kNever).first->second);
  return ends;
}

}  // namespace

bool IsRecording(const Workload& workload) {
  if (workload.fidelity) return true;
  bool has_wake_ups = false;
  for (const TaskSpec& spec : workload.tasks) {
    if (spec.numbered || spec.repeat != 1 ||
        std::ranges::count(spec.steps, Action::kLoop, &Step::action) > 0)
      return false;
    for (const Step& step : spec.steps) has_wake_ups |= IsRecordedWakeUp(workload, spec, step);
  }
  return has_wake_ups;
}

absl::Status CheckKillersRemain(const std::vector<Survivors>& survivors, const Workload& workload) {
  const std::vector<bool> lost = LostSemaphores(survivors, workload);
  const auto works_until_lost_kill = [&](const Step& step) {
    return step.action == Action::kTake && lost[step.object] && step.timeout != kNoObject &&
           workload.timeouts[step.timeout].length.high == Duration(0);
  };
  for (size_t kind = 0; kind < survivors.size(); ++kind) {
    const TaskSpec& task = workload.tasks[kind];
    if (!survivors[kind].any || std::ranges::none_of(task.steps, works_until_lost_kill)) continue;
    return At(
        {workload.file},
        BadInput("task ", Quoted(task.name),
                 " works until a removed task kills it, so it would never end; remove it too"));
  }
  return absl::OkStatus();
}

std::vector<int> DropRecordedWaits(const std::vector<Survivors>& survivors, Workload& workload) {
  const std::vector<bool> lost = LostSemaphores(survivors, workload);
  std::vector<int> freed;
  for (int kind = 0; kind < std::ssize(survivors); ++kind) {
    if (!survivors[kind].any) continue;
    for (Step& step : workload.tasks[kind].steps) {
      if (step.action != Action::kTake || !lost[step.object]) continue;
      step.action = Action::kRun;
      step.span = {};
      step.timeout = kNoObject;
      if (freed.empty() || freed.back() != kind) freed.push_back(kind);
    }
  }
  return freed;
}

absl::Status RecountChildren(const std::vector<Survivors>& survivors, const Replay& replay,
                             Workload& workload) {
  std::vector<Time> ends;
  for (size_t kind = 0; kind < survivors.size(); ++kind) {
    if (!survivors[kind].any || !NeedsRecount(workload.tasks[kind], survivors)) continue;
    if (ends.empty()) {
      PS_ASSIGN_OR_RETURN(ends, EndsOfTasks(replay, workload));
    }
    Recount(survivors, ends, workload.tasks[kind]);
  }
  return absl::OkStatus();
}

}  // namespace plugsched
