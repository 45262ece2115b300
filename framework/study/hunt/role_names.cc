#include "framework/study/hunt/role_names.h"

#include <algorithm>

#include "framework/study/generate/edit.h"

namespace plugsched {
namespace {

bool UsesRandomNumbers(const TaskSpec& task) {
  const auto is_random = [](const Span& span) { return span != Span::Exactly(span.low); };
  return is_random(task.start) || std::ranges::any_of(task.steps, [&](const Step& step) {
           return is_random(step.span) || step.action == Action::kFork || step.index != kNoObject;
         });
}

std::string RoleOf(const TaskSpec& task) {
  const auto has = [&](Action action) {
    return std::ranges::count(task.steps, action, &Step::action) > 0;
  };
  if (task.properties.policy.value_or(Policy()).deadline()) return "reserved";
  if (std::ranges::any_of(task.steps, RunsForever)) return "hog";
  if (has(Action::kRead) || has(Action::kWrite)) return "talker";
  if (has(Action::kDisk)) return "reader";
  if (has(Action::kSleep) || has(Action::kNet) || has(Action::kPeriod)) return "sleeper";
  return "hog";
}

}  // namespace

bool IsNameTaken(const Workload& workload, const std::string& name) {
  return std::ranges::any_of(workload.tasks,
                             [&](const TaskSpec& task) {
                               return task.AnswersTo(name) || task.name.starts_with(name + ".");
                             }) ||
         std::ranges::count(workload.requests, name, &RequestKind::name) > 0;
}

void NameTasksByRole(Workload& workload, const Workload& start, std::optional<int> victim_group) {
  const std::vector<int> groups = workload.GroupNumbers();
  for (size_t index = 0; index < workload.tasks.size(); ++index) {
    TaskSpec& task = workload.tasks[index];
    if (std::ranges::count(start.tasks, task.name, &TaskSpec::name) > 0 || UsesRandomNumbers(task))
      continue;
    const std::string role = groups[index] == victim_group ? "victim" : RoleOf(task);
    std::string name = role;
    for (int number = 2; IsNameTaken(workload, name); ++number) name = absl::StrCat(role, number);
    task.name = name;
  }
}

}  // namespace plugsched
