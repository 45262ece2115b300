// A workload as the subject of a live run. Its threads really run, sleep and wake each other. Their
// names, nice and other properties go straight from the file to the core.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/core/resolver.h"
#include "framework/live/live_target.h"
#include "framework/live/player/player.h"

namespace plugsched {

class WorkloadTarget final : public LiveTarget {
 public:
  // The workload is one that the simulator accepts, and has no switches.
  explicit WorkloadTarget(const Workload& workload) : workload_(workload) {}

  void Exec() override { Play(workload_, state_); }
  bool OnlyStartsThreads() const override { return true; }
  absl::Status Prepare(const Core& core) override { return resolver_.ResolveAll(core.plugin()); }
  TaskId AddTask(Core& core, const ThreadEvent& creation, TaskId parent) override;
  ps_sleep_kind SleepKindOf(TaskId task, bool /*uninterruptible*/) const override {
    return SlotOf(task).sleep_kind;
  }
  bool IsAboutToExit(TaskId task) const override { return SlotOf(task).leaving; }
  int descriptor() const override { return *state_.messages.reader; }
  bool HandleInput(Core& core) override;
  Duration duration() const override { return workload_.duration.value_or(kLongestRun); }
  void Report(RunResult& result) override;

 private:
  const TaskSlot& SlotOf(TaskId task) const { return state_[slots_[IndexOf(task)]]; }
  void Change(Core& core, TaskId by, const Step& step) const;

  const Workload& workload_;
  const std::vector<int> groups_ = workload_.GroupNumbers();
  Resolver resolver_{workload_};
  PlayerState state_;
  std::vector<int> slots_;                  // by task
  absl::flat_hash_map<int, TaskId> tasks_;  // by part
  PlayerMessage::Kind ending_ = PlayerMessage::Kind::kStep;
};

}  // namespace plugsched
