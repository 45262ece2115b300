// Reads the scheduling settings of an rt-app task or phase: policy, priority, CPUs and slice.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/rt_app_draft.h"

namespace plugsched {

// Reads the settings of one file. It has state, because a policy carries over to later phases.
class RtAppSettings {
 public:
  explicit RtAppSettings(RtAppDraft& draft) : draft_(draft) {}

  static const std::vector<std::string>& Keys();

  absl::Status ReadDefaultPolicy(const Node& node);

  // Deadlines are ranked against each other, so call this for every task and phase before reading
  // any of them.
  void NoteDeadline(const Node& node);

  absl::StatusOr<Properties> ReadTask(const Node& task);

  // Call this for each phase, in order, after ReadTask for their task.
  absl::StatusOr<Properties> ReadPhase(const Node& phase) { return Read(phase, false); }

  // Under SCHED_DEADLINE a yield gives up the rest of the period, so this turns yields into period
  // steps. `steps` must belong to the task or phase that was read last.
  void ApplyDeadlineYields(const RtAppTask& task, std::vector<Step>& steps);

  // The size of the smallest machine that has every CPU named so far.
  int cpus_needed() const { return cpus_needed_; }

 private:
  absl::StatusOr<Properties> Read(const Node& node, bool is_task);
  absl::Status ReadPolicy(const Node& node, Properties& properties);
  absl::Status ReadCpus(const Node& list, Properties& properties);
  absl::Status ReadSlice(const Node& node, Properties& properties) const;

  RtAppDraft& draft_;
  std::string default_policy_ = "OTHER";
  std::string policy_;  // the policy of the task or phase that was read last
  int64_t period_us_ = 0;
  std::set<int64_t> deadlines_;
  int cpus_needed_ = 1;
};

}  // namespace plugsched
