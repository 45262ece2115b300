// A workload that is still being read. Its objects, such as mutexes, are looked up by name, and are
// created when they are first used.
#pragma once

#include <memory>
#include <span>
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

  // Consecutive objects, which are called "name[0]", "name[1]" and so on.
  struct Array {
    int first = 0;
    int count = 0;
  };

  void AddArray(const std::string& name, int count) {
    arrays_[name] = {static_cast<int>(objects_.size()), count};
    for (int i = 0; i < count; ++i) objects_.emplace_back().name = absl::StrCat(name, "[", i, "]");
  }

  const Array* FindArray(const std::string& name) const {
    const auto found = arrays_.find(name);
    return found != arrays_.end() ? &found->second : nullptr;
  }

  // The one object or the whole array that has this name, or nothing.
  std::span<Object> Named(const std::string& name) {
    if (const Array* array = FindArray(name))
      return std::span(objects_).subspan(array->first, array->count);
    return Find(name) == kNoObject ? std::span<Object>()
                                   : std::span(objects_).subspan(Find(name), 1);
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
  absl::flat_hash_map<std::string, Array> arrays_;
};

// What a file's variants have in common while they are read. It keeps them within the limits
// together.
struct SharedByVariants {
  struct Samples {
    std::shared_ptr<const std::vector<Duration>> all;
    Duration least{};
    Duration most{};
  };

  absl::flat_hash_map<std::string, Samples> samples;  // by file and unit
  int64_t sample_count = 0;
  int64_t objects_in_arrays = 0;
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
  Names<RequestKind> requests{workload.requests};
  absl::flat_hash_map<std::string, int> indexes;  // by their text, so that equal ones are shared
  std::shared_ptr<SharedByVariants> shared = std::make_shared<SharedByVariants>();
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
