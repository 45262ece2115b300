#include "framework/live/workload_subject.h"

#include <algorithm>
#include <numeric>

namespace plugsched {

TaskId WorkloadSubject::Introduce(Core& core, const ThreadEvent& creation, TaskId parent) {
  const int number = static_cast<int>(
      std::clamp<int64_t>(ParseInteger(creation.traits.name).value_or(0), 0, kMostTasks - 1));
  const Part& part = cast_[parts_.emplace_back(number)];
  const TaskSpec& spec = workload_.tasks[part.spec];
  NewTask task{spec.NameOf(part.ordinal), groups_[part.spec], spec.kind, parent};
  resolver_.OfTask(part.spec).ApplyTo(task);
  return tasks_[number] = core.AddTask(std::move(task));
}

bool WorkloadSubject::Tell(Core& core) {
  Cue cue;
  if (read(descriptor(), &cue, sizeof(cue)) != sizeof(cue)) return true;
  ending_ = cue.kind;
  if (cue.kind != Cue::Kind::kStep) return false;
  const auto sender = tasks_.find(cue.part);
  if (sender == tasks_.end() || !core.IsLiving(sender->second)) return true;
  switch (cue.step->action) {
    case Action::kYield: core.Yield(sender->second); break;
    case Action::kExec: core.Exec(sender->second); break;
    default: Change(core, sender->second, *cue.step);
  }
  return true;
}

void WorkloadSubject::Change(Core& core, TaskId by, const Step& step) const {
  const Resolved& change = resolver_.OfChange(step.object);
  if (step.second_object == kNoObject) change.ApplyTo(core, by, by);
  for (int index = 0; step.second_object != kNoObject && index < std::ssize(parts_); ++index) {
    const auto task = static_cast<TaskId>(index);
    if (core.IsLiving(task) && PartOf(task).spec == step.second_object)
      change.ApplyTo(core, task, by);
  }
}

void WorkloadSubject::Report(RunResult& result) {
  result.workload = workload_.file;
  result.variant = workload_.variant;
  result.warnings = workload_.warnings;
  for (const std::string& warning : resolver_.warnings()) result.warnings.push_back(warning);
  result.groups.resize(std::ranges::max(groups_) + 1);
  for (size_t spec = 0; spec < groups_.size(); ++spec)
    result.groups[groups_[spec]].name = workload_.tasks[spec].GroupName();

  std::multimap<std::pair<int, int>, TaskResult> in_order;
  for (size_t id = 0; id < parts_.size(); ++id) {
    const Part& part = cast_[parts_[id]];
    TaskResult& task = result.tasks[id];
    task.loops = part.loops;
    task.periods = part.periods;
    task.missed_periods = part.missed_periods;
    // The last to end has told of it, and is about to.
    const bool done = part.loops == workload_.tasks[part.spec].repeat;
    if (done && !task.end) task.end = result.elapsed;
    in_order.emplace(std::pair(part.spec, part.ordinal), task);
  }
  result.tasks.clear();
  for (const auto& entry : in_order) result.tasks.push_back(entry.second);

  const bool timed_out = ending_ == Cue::Kind::kStep && result.elapsed >= duration();
  result.cut_short = ending_ != Cue::Kind::kEnd && !timed_out;
  if (ending_ == Cue::Kind::kDeadlock) {
    result.findings.push_back({"deadlock", result.elapsed, {}, "every task is blocked"});
  } else if (ending_ == Cue::Kind::kTooManyThreads) {
    result.warnings.push_back(absl::StrCat(
        "the run is cut short: it needs more threads than the system allows, or than the limit of ",
        kMostLiveThreads));
  }
}

}  // namespace plugsched
