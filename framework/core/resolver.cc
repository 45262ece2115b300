#include "framework/core/resolver.h"

#include <algorithm>
#include <utility>

#include "framework/model/status.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {

void Resolved::ApplyTo(NewTask& task) const {
  task.nice = nice;
  task.policy = policy;
  task.allowed = allowed;
  task.attributes = attributes;
  task.cgroup = cgroup;
}

void Resolved::ApplyTo(Core& core, TaskId task, TaskId by) const {
  if (cgroup) core.MoveToCgroup(task, *cgroup, by);
  if (nice) core.Renice(task, *nice, by);
  for (const AttributeValue& value : attributes) core.SetAttribute(task, value, by);
  if (policy) core.SetPolicy(task, *policy, by);
  if (allowed) core.SetAffinity(task, *allowed, by);
}

void AddLimitsOf(const Workload& workload, CoreOptions& options) {
  options.cgroups = workload.AllCgroups();
  options.realtime_limit = workload.realtime_limit;
  options.deadline_hrtick = workload.deadline_hrtick;
}

// Even default weights matter once tasks are in different cgroups, since each cgroup then gets an
// equal share however many tasks it has.
void Resolver::WarnOfIgnoredWeights(const Instance& plugin) {
  if (plugin.plugin().knows_cgroups() || has_warned_of_weights_) return;
  std::set<std::string> used;
  for (const Properties* properties : workload_.AllProperties()) {
    if (properties->cgroup) used.insert(*properties->cgroup);
  }
  for (const TaskSpec& spec : workload_.tasks) {
    if (!spec.properties.cgroup && spec.count > 0) used.emplace(kRootCgroup);
  }
  const auto sets_weight = [](const CgroupSpec& spec) {
    return spec.idle || spec.weight != kDefaultCgroupWeight;
  };
  if (used.size() < 2 && std::ranges::none_of(workload_.cgroups, sets_weight)) return;
  has_warned_of_weights_ = true;
  warnings_.push_back(absl::StrCat(
      Origin{workload_.file}.Prefix(), plugin.plugin().name(),
      " knows no cgroups, so their weights were ignored and it saw one flat set of tasks; ",
      "a cgroup's max and cpus still apply"));
}

// Without a real-time limit there is no admission test, so this is all that the user gets.
void Resolver::WarnOfOverbooking() {
  if (workload_.realtime_limit) return;
  int64_t reserved = 0;
  for (const TaskSpec& spec : workload_.tasks) {
    const Policy policy = spec.properties.policy.value_or(Policy());
    if (policy.deadline())
      reserved += spec.count * BandwidthOf(policy.reservation.runtime, policy.reservation.period);
  }
  if (reserved <= int64_t{workload_.machine.cpus} << kBandwidthBits) return;
  warnings_.push_back(
      absl::StrCat(Origin{workload_.file}.Prefix(),
                   "the deadline tasks together reserve more than the machine's ",
                   Counted(workload_.machine.cpus, "CPU"),
                   "; they are all admitted only because the run has no realtime_limit"));
}

absl::Status Resolver::ResolveAll(const Instance& plugin) {
  WarnOfIgnoredWeights(plugin);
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

TaskId Resolver::AddTask(TaskOrdinal which, NewTask task, Core& core) const {
  if (what_ifs_.empty()) {
    tasks_[which.spec].ApplyTo(task);
  } else {
    WithWhatIfs(tasks_[which.spec], which).ApplyTo(task);
  }
  const bool has_affinity = task.allowed.has_value();
  const TaskId id = core.AddTask(std::move(task));
  Check(workload_.tasks[which.spec].properties, has_affinity, which, core, id);
  return id;
}

// `has_affinity` says whether the task has just got an affinity, from `asked` or from a what-if.
void Resolver::Check(const Properties& asked, bool has_affinity, TaskOrdinal which, Core& core,
                     TaskId task) const {
  const auto abort_if_refused = [&](const absl::Status& status, int line) {
    if (status.ok()) return;
    const TaskSpec& spec = workload_.tasks[which.spec];
    std::string message(status.message());
    for (const WhatIf& what_if : workload_.what_ifs) {
      if (Selects(what_if.tasks, spec, which.ordinal))
        absl::StrAppend(&message, " (with the what-if ", Quoted(what_if.text), ")");
    }
    core.Abort(At({workload_.file, line > 0 ? line : spec.line}, BadInput(message)));
  };
  if (has_affinity) abort_if_refused(core.CheckAffinity(task), asked.cpus_line);
  abort_if_refused(core.CheckAdmission(task), asked.policy ? asked.policy_line : asked.cpus_line);
}

// To set a property to the value that it already has does nothing.
void Resolver::Change(int change, TaskOrdinal which, Core& core, TaskId task, TaskId by) const {
  if (what_ifs_.empty()) {
    changes_[change].ApplyTo(core, task, by);
  } else {
    WithWhatIfs(changes_[change], which).ApplyTo(core, task, by);
  }
  const Properties& asked = workload_.changes[change];
  if (asked.policy || asked.cpus || asked.cgroup)
    Check(asked, asked.cpus.has_value(), which, core, task);
}

Resolved Resolver::WithWhatIfs(Resolved asked, TaskOrdinal which) const {
  for (size_t i = 0; i < what_ifs_.size(); ++i) {
    if (!Selects(workload_.what_ifs[i].tasks, workload_.tasks[which.spec], which.ordinal)) continue;
    const Resolved& forced = what_ifs_[i];
    if (forced.nice) asked.nice = forced.nice;
    if (forced.policy) asked.policy = forced.policy;
    if (forced.allowed) asked.allowed = forced.allowed;
    if (forced.cgroup) asked.cgroup = forced.cgroup;
    for (const AttributeValue& value : forced.attributes) {
      std::erase_if(asked.attributes,
                    [&](const AttributeValue& old) { return old.index == value.index; });
      asked.attributes.push_back(value);
    }
  }
  return asked;
}

absl::StatusOr<Resolved> Resolver::Resolve(const Properties& properties, const Instance& plugin) {
  Resolved resolved{
      .nice = properties.nice, .policy = properties.policy, .cgroup = properties.cgroup};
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
