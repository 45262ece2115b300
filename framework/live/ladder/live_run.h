// Runs real threads under a plugin, on a stock kernel. It needs root.
//
//   CommandTarget make({"make", "-j4"});
//   RunLive(make, plugin, {.cpus = DescribeCpus({3}), .report = Print});
#pragma once

#include <functional>
#include <vector>

#include "framework/live/ladder/guardian.h"
#include "framework/live/live_target.h"
#include "framework/live/real_topology.h"

namespace plugsched {

// The settings of a live run. The two functions are called in the supervisor's process.
struct LiveOptions {
  RealCpus cpus;
  std::vector<Setting> tunables;
  int hz = 1000;
  uint64_t seed = 1;
  std::function<absl::StatusOr<std::vector<Observer*>>()> observers;  // called before the run
  std::function<absl::Status(RunResult)> report;  // called once the threads are released
  size_t ring_bytes = size_t{1} << 20;            // each CPU's event buffer; a power of 2
};

// Runs the target under the plugin, with a guardian, and returns when the target has ended.
// Whatever the plugin prints goes to standard error.
GuardedOutcome RunLive(LiveTarget& target, const Plugin& plugin, const LiveOptions& options);

}  // namespace plugsched
