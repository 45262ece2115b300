// The deterministic host: the same workload, plugin, tunables and seed give the same result.
//
//   PS_ASSIGN_OR_RETURN(const RunResult result, Simulate(workload, plugin, {.seed = 7}));
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/plugin.h"
#include "framework/model/event.h"
#include "framework/model/result.h"
#include "framework/model/workload.h"

namespace plugsched {

struct SimOptions {
  std::vector<Setting> tunables;  // without the plugin's name in front
  std::optional<uint64_t> seed;   // in place of the workload's
  std::vector<Observer*> observers;
  std::function<void(Time)> progress;  // called now and then, with the simulated time

  // Each burst is changed at random by up to this fraction, to show what is an accident of timing.
  double shake = 0;

  // For looking into a plugin that misbehaves. See CoreOptions for the first.
  const char** running_hook = nullptr;
  bool ask_queries = false;           // call them now and then, which must change nothing
  std::string* final_dump = nullptr;  // gets the plugin's dump at the end of the run
};

// Gives InvalidArgument for a workload or tunable that is at fault, and Aborted for a plugin that
// is.
absl::StatusOr<RunResult> Simulate(const Workload& workload, const Plugin& plugin,
                                   const SimOptions& options = {});

// A plugin's settings as they stand at the start of a run on `machine`; or why it refuses them.
struct PluginSettings {
  std::vector<Tunable> tunables;
  std::vector<Tunable> attributes;
};
absl::StatusOr<PluginSettings> SettingsOf(const Plugin& plugin,
                                          const std::vector<Setting>& tunables,
                                          const Machine& machine, int hz);

}  // namespace plugsched
