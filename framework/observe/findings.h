// Detects scheduling problems in a run: starvation, nice and priority inversion, idle CPUs,
// needless migrations and throttling. It reads only the event stream, so it works with any host.
// Deadlocks are detected by the host instead. docs/results.md gives the thresholds.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "framework/observe/history.h"
#include "framework/observe/inversion.h"
#include "framework/observe/placement.h"
#include "framework/observe/starvation.h"
#include "framework/observe/throttling.h"

namespace plugsched {

// The observer that passes each event to all the detectors, and collects their findings.
class Findings final : public Observer {
 public:
  // Clear `weights_count` if the scheduler is known to ignore the weights of cgroups. Tasks in
  // different cgroups are then compared by nice, like any others.
  explicit Findings(Topology topology, bool weights_count = true)
      : history_(std::move(topology), weights_count) {}

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsEveryLoan() const override { return false; }

  // Adds at most one finding of each kind to `result`.
  void Finish(RunResult& result);

 private:
  // These do nothing and return false if a detector has to look closer.
  bool AdvanceQuietly(Time time);
  bool HandleQuietly(const Event& event);

  void HandleAny(const Event& event, std::string_view text);
  void HandleRare(const Event& event, std::string_view text);
  void AdvanceTo(Time time);

  History history_;
  StarvationDetector starvation_{history_};
  IdleCpuDetector idle_cpus_{history_};
  MigrationDetector migrations_{history_};
  InversionDetector inversions_{history_};
  ThrottlingDetector throttling_{history_};
  Time now_{};
};

}  // namespace plugsched
