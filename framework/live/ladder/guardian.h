// What makes a live run safe. The guardian is process 1 of a new PID namespace, and the command and
// the supervisor are its children:
//
//   caller ── guardian ─┬─ command, and all its descendants
//                       └─ supervisor
//
// If the supervisor or the caller dies, stops or hangs, the guardian makes every thread ordinary
// again, and the command runs on. If the guardian dies, Linux kills the whole namespace.
#pragma once

#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "framework/live/watchdog.h"

namespace plugsched {

struct Guarded {
  std::function<void()> become_command;  // never returns
  std::function<absl::Status(Watchdog&)> supervise;
  bool command_needs_supervisor = false;  // it is killed rather than let go
  bool takes_every_cpu = false;           // then the caller must be real-time to run at all
};

struct GuardedOutcome {
  absl::Status status;                // of the supervisor; Aborted if it crashed or hung
  std::optional<int> command_status;  // if it was started; as a shell gives it
};

// Returns when both have ended. The calling process must have no other threads.
GuardedOutcome RunGuarded(const Guarded& guarded);

}  // namespace plugsched
