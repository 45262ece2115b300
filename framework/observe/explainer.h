// The observer behind `plugsched explain`, which works out why a task waited.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"
#include "framework/observe/run_log.h"
#include "framework/observe/wait_tally.h"

namespace plugsched {

// Follows every wait of the chosen tasks, and records what ran instead and what reasons the plugin
// gave. It needs the result of an earlier pass over the same run, to know which tasks to follow.
class Explainer final : public Observer {
 public:
  // Each of `names` names a task or a group. If there are none, the task that waited most for a CPU
  // is chosen. The explanation lists the `max_waits` longest waits.
  Explainer(const Topology& topology, const RunResult& result,
            const std::vector<std::string>& names, size_t max_waits);

  // Takes one name, or none if `name` is empty.
  Explainer(const Topology& topology, const RunResult& result, const std::string& name,
            size_t max_waits)
      : Explainer(topology, result, name.empty() ? std::vector<std::string>() : std::vector{name},
                  max_waits) {}

  // Leaves all other waits out of the list of the longest.
  void ListOnly(std::function<bool(const Wait&)> is_wanted) { is_wanted_ = std::move(is_wanted); }

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsEveryLoan() const override { return false; }
  bool WantsReasons() const override { return true; }
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  Explanation Finish(Time end);

 private:
  // A wait that has begun and not yet ended.
  struct OpenWait {
    WaitTally tally;
    std::vector<std::string> new_reasons;  // the reasons given at the current instant
    std::vector<std::string> current_reasons;
    Time current_since{};
    Time rivals_since{};      // the rivals before this time have been assigned to a CPU
    Cpu queued_on = kNoCpu;   // if that is known
    Time runs_from = kNever;  // while a CPU is switching to the task, when the switch will end
    bool throttled = false;   // since `rivals_since`

    bool is_queued() const { return !tally.wait.lock && runs_from == kNever && !throttled; }
  };

  void FollowLocks(const Event& event);
  OpenWait& Open(const Event& event, const char* after);
  void BeginSwitch(const Event& event);
  static void EndSwitch(OpenWait& open, Time now);
  void BeginThrottle(const Event& event, OpenWait& open);
  void EndThrottle(TaskId task, OpenWait& open, Time now) const;
  void CloseIfRunning(TaskId task, Time now);
  void Close(TaskId task, Time now, Cpu cpu, bool ended);
  void LogRunners(Time from, Time until, Inspector& inspector);
  void CountRivalsOn(OpenWait& open, Cpu cpu) const;
  void SettleRivals(TaskId task, OpenWait& open, Time now, Cpu next) const;
  static void SettleReasons(OpenWait& open, Time now);
  void CountLockWait(TaskId task, WaitTally& tally, Duration length, Inspector& inspector);
  Wait Summary(const WaitTally& tally) const;

  History history_;
  size_t max_waits_;
  bool recorded_;  // the events come from a trace, which shows the run queue of each task
  std::function<bool(const Wait&)> is_wanted_;
  std::set<std::string> names_;
  std::set<TaskId> followed_;
  std::vector<std::string> reasons_;  // the plugin's latest reason for each task
  std::map<TaskId, OpenWait> open_;
  std::vector<RunLog> run_logs_;  // by CPU
  std::vector<Cpu> idle_;
  std::map<TaskId, int64_t> awaited_;  // for each waiter, the lock that it waits for
  std::map<int64_t, TaskId> holders_;  // for each lock, its holder
  WaitTally for_cpu_{{.count = 0}};
  WaitTally for_locks_{{.count = 0}};
  Explanation explanation_;
};

}  // namespace plugsched
