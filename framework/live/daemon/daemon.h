// The daemon's main loop, which makes a plugin the scheduler of the whole system and answers the
// requests of `plugsched status` and `plugsched set`. The caller supplies the driver, and the
// functions that parse and print those requests.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/core.h"
#include "framework/live/daemon/control_socket.h"
#include "framework/live/daemon/daemon_status.h"
#include "framework/live/daemon/system_driver.h"
#include "framework/live/watchdog.h"

namespace plugsched {

// A plugin, and the tunables with which the daemon runs it.
struct SchedulerChoice {
  Plugin plugin;
  std::vector<Setting> tunables;  // named without the scheduler's name in front
};

// What a `set` request asks for.
struct SchedulerChange {
  std::optional<std::string> selector;  // another plugin, as FindPlugin takes it
  std::vector<Setting> tunables;        // named "scheduler.tunable"
};

// What stays the same for as long as the daemon runs.
struct DaemonOptions {
  Topology topology{1};
  int hz = 1000;
  uint64_t seed = 1;
  std::string socket_path = kControlSocketPath;
  uid_t privileged_user = 0;  // the only user who may send `set`

  // Parses the words that follow "set" in a request.
  std::function<absl::StatusOr<SchedulerChange>(const std::vector<std::string>&)> parse_set;

  // Formats the answer to a `status` request.
  std::function<std::string(const DaemonStatus&, bool as_json)> format_status;

  // Called each time that a new instance of a plugin takes over.
  std::function<void(const Plugin&)> on_start;

  CoreOptions CoreOptionsFor(const SchedulerChoice& choice) const {
    return {topology, choice.tunables, hz, seed};
  }
};

// Starts a trial instance of the plugin, to find out whether the plugin accepts its tunables.
absl::Status CheckChoice(const SchedulerChoice& choice, const DaemonOptions& options);

// Schedules the driver's threads with `choice`, and later with whatever `set` asks for. Returns OK
// once the watchdog's descriptor is readable, or an error if the plugin or the driver fails.
// Whatever a plugin prints goes to standard error.
absl::Status Serve(SchedulerChoice choice, SystemDriver& driver, Watchdog& watchdog,
                   const DaemonOptions& options);

}  // namespace plugsched
