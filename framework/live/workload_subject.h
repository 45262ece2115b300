// A workload as the subject of a live run. Its threads really run, sleep and wake each other. Their
// names, nice and other properties go straight from the file to the core.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/core/resolver.h"
#include "framework/live/player.h"
#include "framework/live/subject.h"

namespace plugsched {

class WorkloadSubject final : public Subject {
 public:
  // The workload is one that the simulator accepts, and has no switches.
  explicit WorkloadSubject(const Workload& workload) : workload_(workload) {}

  void Become() override { Play(workload_, cast_); }
  bool IsLauncher() const override { return true; }
  absl::Status Prepare(const Core& core) override { return resolver_.ResolveAll(core.plugin()); }
  TaskId Introduce(Core& core, const ThreadEvent& creation, TaskId parent) override;
  ps_sleep_kind SleepKindOf(TaskId task, bool /*uninterruptible*/) const override {
    return PartOf(task).sleep_kind;
  }
  bool IsLeaving(TaskId task) const override { return PartOf(task).leaving; }
  int descriptor() const override { return *cast_.cues.reader; }
  bool Tell(Core& core) override;
  Duration duration() const override { return workload_.duration.value_or(kLongestRun); }
  void Report(RunResult& result) override;

 private:
  const Part& PartOf(TaskId task) const { return cast_[parts_[IndexOf(task)]]; }
  void Change(Core& core, TaskId by, const Step& step) const;

  const Workload& workload_;
  const std::vector<int> groups_ = workload_.GroupNumbers();
  Resolver resolver_{workload_};
  Cast cast_;
  std::vector<int> parts_;                  // by task
  absl::flat_hash_map<int, TaskId> tasks_;  // by part
  Cue::Kind ending_ = Cue::Kind::kStep;
};

}  // namespace plugsched
