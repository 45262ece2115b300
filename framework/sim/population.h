// Creates, blocks, wakes and ends simulated tasks, and tells the core of each change.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "framework/core/resolver.h"
#include "framework/sim/actor.h"

namespace plugsched {

// Owns the simulated tasks. It creates, blocks, wakes and ends them, and reports each of these
// changes to the core.
class Population {
 public:
  Population(const Workload& workload, Core& core) : workload_(workload), core_(core) {}

  // Creates the tasks of time 0, and sets timers for those that start later.
  // If there is a lead-in, the workload's last task is its hidden parent, and all other tasks start
  // that much later.
  absl::Status Begin(uint64_t seed, Duration lead_in);
  void OnTimer(uint64_t key);
  absl::Status HandOver(const Plugin& plugin, const std::vector<Setting>& tunables);

  // Returns null if the task has exited.
  Actor* Find(TaskId id) const {
    return id == TaskId::kNone ? nullptr : actors_[IndexOf(id)].get();
  }
  Actor& ActorOf(TaskId id) const { return *actors_[IndexOf(id)]; }  // the task must be living
  std::vector<const Actor*> Living() const;
  std::vector<Actor*> LivingOfKind(int spec);

  absl::Status Fork(Actor& parent, int spec);
  void ReapChildren(Actor& parent);
  void Exit(Actor& actor);

  // Applies workload.changes[change].
  void Change(Actor& target, int change, const Actor& changer);

  void SleepUntil(Actor& actor, Time due, ps_sleep_kind kind);
  void BlockUntilWoken(Actor& actor, ps_sleep_kind kind, bool uninterruptible = false);
  void Wake(Actor& sleeper, const Actor& waker, ps_waker_next next);
  void WakeByInterrupt(Actor& sleeper);
  // These note whether a blocked task needs another task in order to go on.
  void Stick(Actor& sleeper);
  void Unstick(Actor& sleeper);

  int created() const { return static_cast<int>(actors_.size()); }
  int CountLiving(int spec) const { return kinds_[spec].living; }
  int most_living() const { return most_living_; }
  bool AllEnded() const { return living_ == 0 && unstarted_ == 0; }
  bool AllStuck() const { return living_ > 0 && stuck_ == living_ && unstarted_ == 0; }
  bool AnyEnded() const { return living_ < created(); }
  bool AnyUnstarted() const { return unstarted_ > 0; }
  bool AwaitedTasksEnded() const { return awaited_ended_; }

  // Adds each task's loops and periods, the groups' names and any warnings to `result`, and sorts
  // its tasks into the workload's order. If `can_go_on`, a longer run would have done more.
  void Report(RunResult& result, bool can_go_on);

 private:
  // The state of one of workload.tasks.
  struct Kind {
    bool reaps = false;  // its program waits for children
    int next_ordinal = 0;
    int group = 0;
    bool forks_itself = false;
    int living = 0;
    std::vector<TaskId> members;  // some may have exited
  };

  // A task that is yet to be created.
  struct Birth {
    int spec;
    int ordinal;
    Random random;
    bool is_done = false;
  };

  // A task's counts, which are kept after its Actor is destroyed.
  struct Tally {
    int spec = 0;
    int ordinal = 0;
    int64_t loops = 0;
    int64_t periods = 0;
    int64_t missed_periods = 0;
  };

  void Create(const Birth& birth, Actor* parent);
  void UpdateTally(const Actor& actor);

  // Marks the tasks, the groups and the run that had work left. The tasks must be in order of id.
  void MarkUnfinished(RunResult& result) const;

  const Workload& workload_;
  Core& core_;
  std::vector<Kind> kinds_;
  Resolver resolver_{workload_};
  std::vector<Birth> late_births_;
  std::vector<std::unique_ptr<Actor>> actors_;  // by id
  std::vector<Tally> tallies_;                  // by id
  TaskId hidden_parent_ = TaskId::kNone;        // see lead_in.h

  int living_ = 0;
  int most_living_ = 0;
  int room_for_self_forked_ = kMaxSelfForkedTasks;
  int stuck_ = 0;
  int unstarted_ = 0;
  int awaited_ = 0;  // living or unstarted tasks whose end ends the run
  bool awaited_ended_ = false;
};

}  // namespace plugsched
