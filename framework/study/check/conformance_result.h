// What `check` found of one plugin.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace plugsched {

// A rule that every plugin must keep, broken.
struct Breach {
  std::string
      kind;  // rule, crash, hang, lost_task, nondeterminism, shared_state or observer_effect
  std::string rule;  // what happened, in words
  std::string hook;  // the hook that was running, for a crash or a hang
  std::vector<std::string> last_events;
  std::string dump;  // the plugin's own, from just before the instant of the breach

  std::string workload;  // the TOML that shows it
  int tasks = 0;         // in that workload
  int tasks_before_shrinking = 0;
  std::string saved_as;
  std::string command;  // repeats it
};

struct ScenarioResult {
  std::string name;
  int runs = 0;
  bool broken = false;
  std::vector<std::string> weaknesses;  // allowed, since real schedulers have them
};

struct Conformance {
  std::string scheduler;
  std::vector<ScenarioResult> scenarios;
  std::optional<Breach> breach;  // the first
};

}  // namespace plugsched
