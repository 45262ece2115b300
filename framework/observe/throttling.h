// Detects the harm that limits on CPU time do: a cgroup that is throttled while CPUs are idle, and
// a backlog that grows while its tasks are throttled.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

// Measures how long each quota holds back a task for which some CPU is free.
class ThrottlingDetector {
 public:
  explicit ThrottlingDetector(const History& history) : history_(history) {}

  void Advance(Time from, Time until) {
    if (!history_.throttled().empty()) [[unlikely]]
      AdvanceWithThrottles(from, until);
  }

  // Reports the cgroup for which that time is longest.
  std::optional<Finding> Finish(const RunResult& result) const;

 private:
  struct Tally {
    Time first{};
    Duration beside_idle{};
    size_t most_tasks = 0;  // that were throttled at one time
  };

  void AdvanceWithThrottles(Time from, Time until);

  const History& history_;
  std::map<ps_cgroup_id, Tally> tallies_;
};

// If the tasks behind a backlog were throttled for much of their time, adds that to the finding.
void NoteThrottlingInBacklog(const History& history, RunResult& result);

}  // namespace plugsched
