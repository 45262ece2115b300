#include "framework/core/resolver.h"

#include <algorithm>

#include "framework/model/status.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {

void Resolved::ApplyTo(NewTask& task) const {
  task.nice = nice;
  task.policy = policy;
  task.allowed = allowed;
  task.attributes = attributes;
}

void Resolved::ApplyTo(Core& core, TaskId task, TaskId by) const {
  if (nice) core.Renice(task, *nice, by);
  for (const AttributeValue& value : attributes) core.SetAttribute(task, value, by);
  if (policy) core.SetPolicy(task, *policy, by);
  if (allowed) core.SetAffinity(task, *allowed, by);
}

absl::Status Resolver::ResolveAll(const Instance& plugin) {
  tasks_.clear();
  for (const TaskSpec& spec : workload_.tasks) {
    PS_ASSIGN_OR_RETURN(tasks_.emplace_back(), Resolve(spec.properties, plugin));
  }
  changes_.clear();
  for (const Properties& change : workload_.changes) {
    PS_ASSIGN_OR_RETURN(changes_.emplace_back(), Resolve(change, plugin));
  }
  what_ifs_.clear();
  for (const WhatIf& what_if : workload_.what_ifs) {
    PS_ASSIGN_OR_RETURN(what_ifs_.emplace_back(), Resolve(what_if.forced, plugin));
  }
  return absl::OkStatus();
}

void Resolver::SetUp(TaskOrdinal which, NewTask& task) const {
  if (what_ifs_.empty()) {
    tasks_[which.spec].ApplyTo(task);
  } else {
    WithWhatIfs(tasks_[which.spec], which).ApplyTo(task);
  }
}

// To set a property to the value that it already has does nothing.
void Resolver::Change(int change, TaskOrdinal which, Core& core, TaskId task, TaskId by) const {
  if (what_ifs_.empty()) {
    changes_[change].ApplyTo(core, task, by);
  } else {
    WithWhatIfs(changes_[change], which).ApplyTo(core, task, by);
  }
}

Resolved Resolver::WithWhatIfs(Resolved asked, TaskOrdinal which) const {
  for (size_t i = 0; i < what_ifs_.size(); ++i) {
    if (!Selects(workload_.what_ifs[i].tasks, workload_.tasks[which.spec], which.ordinal)) continue;
    const Resolved& forced = what_ifs_[i];
    if (forced.nice) asked.nice = forced.nice;
    if (forced.policy) asked.policy = forced.policy;
    if (forced.allowed) asked.allowed = forced.allowed;
    for (const AttributeValue& value : forced.attributes) {
      std::erase_if(asked.attributes,
                    [&](const AttributeValue& old) { return old.index == value.index; });
      asked.attributes.push_back(value);
    }
  }
  return asked;
}

absl::StatusOr<Resolved> Resolver::Resolve(const Properties& properties, const Instance& plugin) {
  Resolved resolved{properties.nice, properties.policy};
  if (properties.cpus) {
    const int cpu_count = workload_.machine.cpus;
    resolved.allowed = properties.cpus->empty() ? CpuSet::All(cpu_count) : CpuSet(cpu_count);
    for (const Cpu cpu : *properties.cpus) resolved.allowed->Add(cpu);
  }
  const std::vector<Tunable>& known = plugin.attributes();
  for (const Setting& setting : properties.attributes) {
    const auto attribute = std::ranges::find(known, setting.name, &Tunable::name);
    if (attribute != known.end()) {
      const absl::StatusOr<int64_t> value = attribute->Parse(setting.value);
      if (!value.ok()) {
        return At(setting.origin, BadInput(setting.name, ": ", value.status().message()));
      }
      resolved.attributes.push_back({static_cast<int>(attribute - known.begin()), *value});
    } else if (ignored_attributes_.insert(setting.name).second) {
      std::vector<std::string> names(known.size());
      std::ranges::transform(known, names.begin(), &Tunable::name);
      const auto nearest = Nearest(setting.name, names);
      warnings_.push_back(absl::StrCat(setting.origin.Prefix(), plugin.plugin().name(),
                                       " has no attribute ", Quoted(setting.name),
                                       " and ignores it",
                                       nearest ? "; did you mean " + Quoted(*nearest) + "?" : ""));
    }
  }
  return resolved;
}

}  // namespace plugsched
