// Converts the task properties in a workload to the form that the core takes.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "framework/core/core.h"
#include "framework/model/workload.h"

namespace plugsched {

// A task's properties, with the CPUs as a set and the attributes parsed for one plugin.
struct Resolved {
  std::optional<int> nice;
  std::optional<Policy> policy;
  std::optional<CpuSet> allowed;
  std::vector<AttributeValue> attributes;
  std::optional<std::string> cgroup;

  void ApplyTo(NewTask& task) const;
  void ApplyTo(Core& core, TaskId task, TaskId by) const;
};

// Gives `options` the workload's cgroups and its settings for real-time and deadline tasks.
void AddLimitsOf(const Workload& workload, CoreOptions& options);

// One task of a workload.
struct TaskOrdinal {
  int spec = 0;
  int ordinal = 0;
};

// Resolves a workload's properties for its machine and for one plugin, and lets its what-ifs
// override them. It warns once about each attribute that the plugin lacks, and once if the plugin
// ignores the weights of cgroups.
class Resolver {
 public:
  explicit Resolver(const Workload& workload) : workload_(workload) { WarnOfOverbooking(); }

  // Resolves the properties of every task, change and what-if. Call it again when the plugin
  // changes.
  absl::Status ResolveAll(const Instance& plugin);
  absl::StatusOr<Resolved> Resolve(const Properties& properties, const Instance& plugin);

  // These two abort the run if Linux would refuse the task's new properties.

  // Adds a task to the core, with the properties with which it starts.
  TaskId AddTask(TaskOrdinal which, NewTask task, Core& core) const;

  // Applies workload.changes[change] to a task, except for what a what-if has fixed.
  void Change(int change, TaskOrdinal which, Core& core, TaskId task, TaskId by) const;

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Resolved WithWhatIfs(Resolved asked, TaskOrdinal which) const;
  void Check(const Properties& asked, bool has_affinity, TaskOrdinal which, Core& core,
             TaskId task) const;
  void WarnOfOverbooking();
  void WarnOfIgnoredWeights(const Instance& plugin);

  const Workload& workload_;
  std::vector<Resolved> tasks_;
  std::vector<Resolved> changes_;
  std::vector<Resolved> what_ifs_;
  std::set<std::string> ignored_attributes_;
  bool has_warned_of_weights_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace plugsched
