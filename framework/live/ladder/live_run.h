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

// The functions are called in the supervisor, which is a process of its own.
struct LiveOptions {
  RealCpus cpus;
  std::vector<Setting> tunables;
  int hz = 1000;
  uint64_t seed = 1;
  std::function<absl::StatusOr<std::vector<Observer*>>()> observers;  // before the start
  std::function<absl::Status(RunResult)> report;  // after the end, when all is ordinary again
  size_t ring_bytes = size_t{1} << 20;            // of events, for each CPU; a power of 2
};

GuardedOutcome RunLive(LiveTarget& target, const Plugin& plugin, const LiveOptions& options);

}  // namespace plugsched
