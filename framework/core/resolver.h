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

  void ApplyTo(NewTask& task) const;
  void ApplyTo(Core& core, TaskId task, TaskId by) const;
};

// Resolves a workload's properties for its machine and for one plugin. It warns once about each
// attribute that the plugin lacks.
class Resolver {
 public:
  explicit Resolver(const Workload& workload) : workload_(workload) {}

  // Resolves the properties of every task and every change. Call it again when the plugin changes.
  absl::Status ResolveAll(const Instance& plugin);
  absl::StatusOr<Resolved> Resolve(const Properties& properties, const Instance& plugin);

  const Resolved& OfTask(int spec) const { return tasks_[spec]; }
  const Resolved& OfChange(int change) const { return changes_[change]; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  const Workload& workload_;
  std::vector<Resolved> tasks_;
  std::vector<Resolved> changes_;
  std::set<std::string> ignored_attributes_;
  std::vector<std::string> warnings_;
};

}  // namespace plugsched
