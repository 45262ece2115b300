#include "framework/live/command_target.h"

namespace plugsched {

int CommandTarget::GroupOf(const std::string& name) {
  return groups_.try_emplace(name, static_cast<int>(groups_.size())).first->second;
}

TaskId CommandTarget::AddTask(Core& core, const ThreadEvent& creation, TaskId parent) {
  const ThreadProperties& properties = creation.properties;
  return core.AddTask({properties.name, GroupOf(properties.name),
                       creation.is_process ? PS_KIND_PROCESS : PS_KIND_THREAD, parent,
                       properties.nice, properties.policy, properties.allowed});
}

void CommandTarget::OnChange(Core& core, TaskId task, const ThreadProperties& properties) {
  if (properties.name != core.NameOf(task))
    core.Rename(task, properties.name, GroupOf(properties.name));
  core.Renice(task, properties.nice, task);
  core.SetPolicy(task, properties.policy, task);
  if (properties.allowed) core.SetAffinity(task, *properties.allowed, task);
}

void CommandTarget::Report(RunResult& result) {
  std::map<int, std::vector<TaskResult*>> members;
  for (TaskResult& task : result.tasks) members[task.group].push_back(&task);
  std::vector<GroupResult> groups;
  for (const auto& [group, tasks] : members) {
    groups.push_back({tasks.front()->name, result.groups[group].wake_latency});
    for (size_t i = 0; i < tasks.size(); ++i) {
      tasks[i]->group = static_cast<int>(groups.size()) - 1;
      if (tasks.size() > 1) absl::StrAppend(&tasks[i]->name, ".", i);
    }
  }
  result.groups = groups;
}

}  // namespace plugsched
