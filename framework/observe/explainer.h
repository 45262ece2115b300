// Watches a run, and works out why some tasks waited.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"
#include "framework/observe/stint_log.h"
#include "framework/observe/wait_tally.h"

namespace plugsched {

class Explainer final : public Observer {
 public:
  // `result` is of the same run, made before. `name` is a task's or a group's; or empty, for the
  // task that waited most for a CPU.
  Explainer(const Topology& topology, const RunResult& result, const std::string& name,
            size_t most_waits);

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsReasons() const override { return true; }
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  Explanation Finish(Time end);

 private:
  struct OpenWait {
    WaitTally tally;
    std::vector<std::string> said;  // by the plugin, in this instant
    std::vector<std::string> in_force;
    Time in_force_since{};
    Time rivals_since{};  // those before are settled
    Cpu left = kNoCpu;    // where it was preempted
  };

  void FollowLocks(const Event& event);
  OpenWait& Open(const Event& event, const char* after);
  void Close(TaskId task, Time now, Cpu cpu, bool ended);
  void LogRunners(Time from, Time until, Inspector& inspector);
  void CountStints(OpenWait& open, Cpu cpu) const;
  void SettleRivals(TaskId task, OpenWait& open, Time now, Cpu next) const;
  static void SettleReasons(OpenWait& open, Time now);
  void CountLockWait(TaskId task, WaitTally& tally, Duration length, Inspector& inspector);
  Wait Summary(const WaitTally& tally) const;

  History history_;
  size_t most_waits_;
  std::set<std::string> names_;
  std::set<TaskId> followed_;
  std::vector<std::string> reasons_;  // the latest on each task
  std::map<TaskId, OpenWait> open_;
  std::vector<StintLog> stints_;  // by CPU
  std::vector<Cpu> idle_;
  std::map<TaskId, int64_t> awaited_;  // locks, by waiter
  std::map<int64_t, TaskId> holders_;
  WaitTally for_cpu_{{.count = 0}};
  WaitTally for_locks_{{.count = 0}};
  Explanation explanation_;
};

}  // namespace plugsched
