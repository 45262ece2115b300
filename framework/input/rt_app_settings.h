// Reads the scheduling settings of an rt-app task or phase: policy, priority, reservation, CPUs,
// slice and task group.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/rt_app_draft.h"
#include "framework/input/rt_app_task_groups.h"

namespace plugsched {

// Reads the settings of one file. It has state, because a policy carries over to later phases.
class RtAppSettings {
 public:
  explicit RtAppSettings(RtAppDraft& draft) : draft_(draft), task_groups_(draft) {}

  static const std::vector<std::string>& Keys();

  absl::Status ReadDefaultPolicy(const Node& node);

  absl::StatusOr<Properties> ReadTask(const Node& task);

  // Call this for each phase, in order, after ReadTask for their task.
  absl::StatusOr<Properties> ReadPhase(const Node& phase) { return Read(phase, false); }

  // The size of the smallest machine that has every CPU named so far.
  int CpusNeeded() const;

 private:
  absl::StatusOr<Properties> Read(const Node& node, bool is_task);
  absl::Status ReadPolicy(const Node& node, Properties& properties);
  absl::Status ReadReservation(const Node& node, bool is_task, Properties& properties);
  absl::Status ReadCpus(const Node& list, Properties& properties);
  absl::Status ReadSlice(const Node& node, Properties& properties) const;

  RtAppDraft& draft_;
  RtAppTaskGroups task_groups_;
  std::string default_policy_ = "OTHER";
  std::string policy_;                      // the policy of the task or phase that was read last
  std::optional<Reservation> reservation_;  // the last one of the task that is being read
  int cpus_needed_ = 1;
};

}  // namespace plugsched
