// One cgroup on one CPU. A branch ties the cgroup's queue there to the entity that stands for that
// queue in the parent's queue. It keeps the queue's load, and works out the entity's weight.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plugsched/sdk.h"
#include "schedulers/fair/entity_queue.h"
#include "schedulers/fair/task.h"

namespace plugsched::fair {

// What the branches of one cgroup share.
struct Cgroup : sdk::Cgroup {
  std::string name;            // "cgroup /web", for reasons
  int64_t published_load = 0;  // the sum over its branches
  sdk::Queue<Branch> loaded;   // the branches whose published load is not 0
  int64_t next_ageing_ns = 0;
};

class Branch : public sdk::Link<> {
 public:
  // `holder` is the queue of the parent cgroup on the same CPU.
  Branch(Cgroup& cgroup, EntityQueue& queue, Entity& entity, EntityQueue& holder);

  const Cgroup& cgroup() const { return cgroup_; }
  EntityQueue& queue() const { return queue_; }
  Entity& entity() const { return entity_; }
  Branch* parent() const { return holder_.branch(); }  // nullptr for a child of the root
  int64_t load() const { return averages_.load(); }

  // ---- Settings and quotas ----

  bool throttled() const { return throttled_; }
  bool IsThrottledHereOrAbove() const;
  // These change how the tasks beneath are counted. The caller makes the entity leave or join.
  void SetThrottled(bool throttled);
  void SetIdle(bool idle);

  // ---- Load ----

  // Brings the averages of the queue and the entity up to date, and those of everything above.
  void Track();
  // The entity's part of the cgroup's shares, unless it must keep the weight that it has.
  std::optional<Weight> DueWeight();
  // The part of the CPU's load that is due to an entity of this branch's queue.
  int64_t HierarchicalLoad(const Entity& entity);
  // Takes what is left of the entity's load from the parent, before the branch is destroyed.
  void Detach();

 private:
  friend class EntityQueue;

  int64_t Clock() const;
  void Publish();
  void AgeOtherCpus();
  // Passes on a task's share of load, which has come to the queue or, for nullptr, has gone.
  void Propagate(const Task* arrival);
  void CountInParent(int sign) const;

  Cgroup& cgroup_;
  EntityQueue& queue_;
  Entity& entity_;
  EntityQueue& holder_;

  Headcount beneath_;
  Averages averages_;
  int64_t tracked_ns_ = Task::kNever;  // on the CPU's tracking clock
  int64_t published_load_ = 0;
  int64_t next_publication_ns_ = 0;

  // The queue's tracking clock stands still while it is throttled.
  bool throttled_ = false;
  int64_t stopped_at_ns_ = 0;
  int64_t behind_holder_ns_ = 0;
};

// The entity that stands for the queue that `entity` belongs to, or nullptr if that is the root.
template <class T>
T* Above(const T& entity) {
  const Branch* branch = entity.queue->branch();
  return branch != nullptr ? static_cast<T*>(&branch->entity()) : nullptr;
}

// Whether the task's cgroup, or an ancestor, has run out of quota on a CPU.
inline bool IsThrottledOn(const Task& task, Cpu cpu) {
  for (const Branch* branch = task.queue->branch(); branch != nullptr; branch = branch->parent()) {
    if (branch->cgroup().IsThrottledOn(cpu)) return true;
  }
  return false;
}

}  // namespace plugsched::fair
