// A workload that is still being read. Its objects, such as mutexes, are looked up by name, and are
// created when they are first used.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/model/workload.h"

namespace plugsched {

// An index by name into one of a workload's lists of objects.
template <class Object>
class Names {
 public:
  explicit Names(std::vector<Object>& objects) : objects_(objects) {}

  // The index of the object, or kNoObject.
  int Find(const std::string& name) const {
    const auto found = indices_.find(name);
    return found != indices_.end() ? found->second : kNoObject;
  }

  int FindOrAdd(const std::string& name) {
    const auto [entry, added] = indices_.try_emplace(name, static_cast<int>(objects_.size()));
    if (added) objects_.emplace_back().name = name;
    return entry->second;
  }

  Object& operator[](const std::string& name) {
    const int index = FindOrAdd(name);
    return objects_[index];
  }

  std::vector<std::string> All() const {
    std::vector<std::string> names;
    names.reserve(objects_.size());
    for (const Object& object : objects_) names.push_back(object.name);
    return names;
  }

 private:
  std::vector<Object>& objects_;
  absl::flat_hash_map<std::string, int> indices_;
};

// A workload under construction, with an index for each kind of object.
struct WorkloadDraft {
  explicit WorkloadDraft(const std::string& file) : workload{.file = file} {}
  WorkloadDraft(const WorkloadDraft&) = delete;
  WorkloadDraft& operator=(const WorkloadDraft&) = delete;
  ~WorkloadDraft() = default;

  Origin OriginOf(int line) const { return {workload.file, line}; }

  // Stores `change` in the workload, and returns the step that applies it.
  Step AddChange(const Properties& change, int line) {
    workload.changes.push_back(change);
    return {Action::kChange, static_cast<int>(workload.changes.size()) - 1, kNoObject, 0, {}, line};
  }

  Workload workload;
  Names<TaskSpec> tasks{workload.tasks};
  Names<Mutex> mutexes{workload.mutexes};
  Names<Semaphore> semaphores{workload.semaphores};
  Names<Condition> conditions{workload.conditions};
  Names<Barrier> barriers{workload.barriers};
  Names<Pipe> pipes{workload.pipes};
  Names<PeriodicTimer> timers{workload.timers};
  Names<DeviceUse> devices{workload.devices};
};

// Appends a loop that runs `body` `passes` times. `body` must not be empty.
inline void AppendLoop(std::vector<Step>& steps, const std::vector<Step>& body, int64_t passes,
                       int line) {
  const auto start = static_cast<int>(steps.size());
  steps.push_back({.action = Action::kLoop, .number = passes, .line = line});
  for (Step step : body) {
    if (step.action == Action::kEndLoop) step.object += start + 1;
    steps.push_back(step);
  }
  steps.push_back({.action = Action::kEndLoop, .object = start, .line = line});
}

}  // namespace plugsched
