// Watches a run, and takes snapshots of it as top would.
#pragma once

#include <cstddef>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

inline constexpr size_t kMaxSnapshots = 10'000;

class TopWatch final : public Observer {
 public:
  // Each snapshot keeps the `most_tasks` busiest. It stops after kMaxSnapshots.
  TopWatch(const Topology& topology, Duration interval, size_t most_tasks)
      : interval_(interval), most_tasks_(most_tasks), history_(topology) {}

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  const std::vector<Snapshot>& snapshots() const { return snapshots_; }

 private:
  void Take(Time now, Inspector& inspector);

  Duration interval_;
  size_t most_tasks_;
  History history_;
  std::vector<Duration> run_before_;
  std::vector<Time> switched_in_;  // each task's latest switch ends then
  std::vector<Duration> switching_;
  std::vector<int> last_priority_;  // at which each ran
  std::vector<Snapshot> snapshots_;
};

}  // namespace plugsched
