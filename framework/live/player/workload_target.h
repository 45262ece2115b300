// Connects a played workload to a live run.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/core/resolver.h"
#include "framework/live/live_target.h"
#include "framework/live/player/player.h"
#include "framework/live/player/player_report.h"

namespace plugsched {

// Starts the player, and passes on to the core what the player's threads report. The tasks' names,
// nice values and other properties go from the workload to the core without involving the kernel.
class WorkloadTarget final : public LiveTarget {
 public:
  // The workload must be one that the simulator accepts, and must have no scheduler switches.
  explicit WorkloadTarget(const Workload& workload) : workload_(workload) {}

  void Exec() override { Play(workload_, state_); }
  bool OnlyStartsThreads() const override { return true; }
  void AddOptions(CoreOptions& options) override {
    report_.AddObservers(options.observers);
    AddLimitsOf(workload_, options);
  }
  absl::Status Prepare(const Core& core) override { return resolver_.ResolveAll(core.plugin()); }
  TaskId AddTask(Core& core, const ThreadEvent& creation, TaskId parent) override;
  ps_sleep_kind SleepKindOf(TaskId task, bool /*uninterruptible*/) const override {
    return SlotOf(task).sleep_kind;
  }
  bool IsAboutToExit(TaskId task) const override { return SlotOf(task).exiting; }
  int descriptor() const override { return *state_.messages.reader; }
  bool HandleInput(Core& core) override;
  Duration duration() const override { return workload_.duration.value_or(kLongestRun); }
  void Report(RunResult& result) override;

 private:
  const TaskSlot& SlotOf(TaskId task) const { return report_.SlotOf(task); }
  void Change(Core& core, TaskId changer, const Step& step) const;

  const Workload& workload_;
  Resolver resolver_{workload_};
  PlayerState state_;
  PlayerReport report_{workload_, state_};
  absl::flat_hash_map<int, TaskId> tasks_;  // by slot
};

}  // namespace plugsched
