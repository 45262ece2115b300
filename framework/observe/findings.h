// Watches a run for what its user would want to be told. It reads only the event stream, so it
// serves any host. Deadlock is the host's to find. docs/results.md gives the thresholds.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "framework/observe/history.h"
#include "framework/observe/inversion.h"
#include "framework/observe/placement.h"
#include "framework/observe/starvation.h"

namespace plugsched {

class Findings final : public Observer {
 public:
  explicit Findings(Topology topology) : history_(std::move(topology)) {}

  void OnEvent(const Event& event, std::string_view text) override;

  // Adds at most one finding of each kind.
  void Finish(RunResult& result);

 private:
  bool TakeUsual(const Event& event);
  void TakeAny(const Event& event, std::string_view text);
  void TakeRarer(const Event& event, std::string_view text);
  void AdvanceTo(Time time);

  History history_;
  StarvationDetector starvation_{history_};
  IdleCpuDetector idle_cpus_{history_};
  MigrationDetector migrations_{history_};
  InversionDetector inversions_{history_};
  Time now_{};
};

}  // namespace plugsched
