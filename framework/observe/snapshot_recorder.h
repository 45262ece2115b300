// Takes snapshots of a run in the style of top, for --top.
#pragma once

#include <cstddef>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

inline constexpr size_t kMaxSnapshots = 10'000;

// The observer that takes a Snapshot at the end of every interval.
class SnapshotRecorder final : public Observer {
 public:
  // Each snapshot keeps the `max_tasks` busiest tasks. Recording stops after kMaxSnapshots.
  SnapshotRecorder(const Topology& topology, Duration interval, size_t max_tasks)
      : interval_(interval), max_tasks_(max_tasks), history_(topology) {}

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsEveryLoan() const override { return false; }
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  const std::vector<Snapshot>& snapshots() const { return snapshots_; }

 private:
  void Take(Time now, Inspector& inspector);

  Duration interval_;
  size_t max_tasks_;
  History history_;
  // These four are indexed by task.
  std::vector<Duration> run_before_;  // its CPU time at the previous snapshot
  std::vector<Time> switched_in_;     // when its latest switch ends
  std::vector<Duration> switching_;   // the total cost of its switches, which is not CPU time
  std::vector<int> last_priority_;    // the PR at which it last ran
  std::vector<Snapshot> snapshots_;
};

}  // namespace plugsched
