// The part of a queue that does not depend on the order of its entities: which of them are on the
// queue (its "members"), which one is running, and their load. Each CPU has a root queue, and a
// queue for each cgroup that has had a task there.
#pragma once

#include <cstdint>
#include <utility>

#include "plugsched/sdk.h"
#include "schedulers/fair/system.h"
#include "schedulers/fair/task.h"

namespace plugsched::fair {

class EntityQueue {
 public:
  // `branch` is nullptr for the root queue.
  EntityQueue(const System& system, RunQueue& run_queue, Branch* branch)
      : system_(system),
        clock_(*system.raw().clock),
        run_queue_(run_queue),
        branch_(branch),
        flat_(branch == nullptr && !system.has_fair_server()) {}

  const System& system() const { return system_; }
  RunQueue& run_queue() const { return run_queue_; }
  Branch* branch() const { return branch_; }
  Entity* current() const { return current_; }
  int members() const { return members_; }
  int64_t total_weight() const { return total_weight_; }
  // The total weight, with `entity` counted even if it is not a member.
  int64_t TotalWeightWith(const Entity& entity) const;
  bool HasOnlyIdleMembers() const { return members_ > 0 && members_ == idle_members_; }

  // ---- Load tracking ----

  // Brings an entity's averages up to date, and those of everything above it.
  void Track(Entity& entity);
  // An entity's util as it stands now. Changes nothing.
  int64_t PresentUtil(const Entity& entity) const;
  // Takes over the share of load of a task that is not a member anywhere.
  void Adopt(Task& task);
  void Disown(Task& task);

  // ---- Properties of its entities ----

  void SetWeight(Entity& entity, Weight weight);
  void SetPinned(Task& member, bool pinned);

 protected:
  // How an entity that has just joined stands against the running one, before their times are
  // compared.
  enum class Contest : uint8_t { kNone, kOutranks, kOpen };
  // `entity` is `task` or stands for a cgroup above it.
  Contest ContestFor(const Task& task, const Entity& entity, const Dialect& dialect) const;

  void Add(Entity& entity);
  void Remove(Entity& entity, Standing standing);
  void SetCurrent(Entity* entity);
  void SetDelayed(Entity& member, bool delayed);

  int64_t now_ns() const { return clock_.now_ns; }
  // How long the running entity has run since this was last asked, or since it was switched in.
  int64_t TakeUnchargedNs() {
    if (current_ == nullptr) return 0;
    return clock_.now_ns - std::exchange(charged_ns_, clock_.now_ns);
  }

  // Gives the reason for how an entity was treated. If the entity stands for a cgroup, the reason
  // names the cgroup and goes to `beneath`, which may be nullptr.
  template <class... Parts>
  void Explain(const Entity& entity, const Task* beneath, const Parts&... parts) const {
    if (!entity.is_cgroup()) {
      system_.Explain(entity, parts...);
    } else if (beneath != nullptr) {
      system_.Explain(*beneath, "its ", entity.name(), " ", parts...);
    }
  }
  // Wording a reason takes time, so callers on a hot path ask this first.
  bool listening() const { return system_.raw().listening != 0; }

 private:
  friend class Branch;
  friend void UpdateWeight(Task& task);

  int64_t Clock() const;
  Averages& averages() const;
  Averages::Input InputOf(const Entity& entity) const;
  void TrackOnly(Entity& entity) const;
  static void TrackInFlatQueue(Task& task, int64_t clock_ns, const Averages::Input& input);
  void TrackPath() const;
  int64_t InitialUtil(const Task& task) const;

  // These do what the public methods do, for a queue that is not flat.
  void TrackNested(Entity& entity) const;
  void AddNested(Entity& entity);
  void RemoveNested(Entity& entity, Standing standing);
  void SetCurrentNested(Entity* entity);
  void SetDelayedNested(Entity& member, bool delayed);

  void EndFlatness();
  void CountMember(const Entity& entity, int sign);
  void CountNestedMember(const Entity& entity, int sign);
  void AddFineWeight(int64_t fine_weight);
  void CountTasks(Headcount tasks, int sign) const;

  const System& system_;
  const ps_clock& clock_;
  RunQueue& run_queue_;
  Branch* const branch_;
  // A root queue is flat until a cgroup comes to its CPU, unless the fair server watches it. Its
  // members are then just the CPU's tasks, which makes every step shorter.
  bool flat_;

  Entity* current_ = nullptr;
  int64_t charged_ns_ = 0;
  int members_ = 0;
  int idle_members_ = 0;
  int64_t total_weight_ = 0;
  int64_t fine_weight_ = 0;  // not kept while it is flat
};

// Takes up the present nice and policy of a task that is not a member.
void UpdateWeight(Task& task);

}  // namespace plugsched::fair
