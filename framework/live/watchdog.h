// The interface to the watchdog, which gives the CPUs back to Linux if the supervisor hangs or
// dies. The guardian (ladder/guardian.h) and DaemonWatchdog are the two watchdogs.
#pragma once

#include <chrono>

#include "framework/model/kernel_event.h"

namespace plugsched {

inline constexpr Duration kHeartbeatInterval = std::chrono::milliseconds(100);

// Expects regular heartbeats from the supervisor. It also starts the target's process, which is
// called the command here, and reports when that process ends.
class Watchdog {
 public:
  virtual ~Watchdog() = default;

  // The id of the command's process, which exists already but waits for StartCommand.
  virtual Tid command() const = 0;
  virtual void StartCommand() = 0;

  // Readable once the command has ended.
  virtual int descriptor() const = 0;

  // The supervisor must call this at least every kHeartbeatInterval.
  virtual void Heartbeat() = 0;

  // Returns once every thread is back under Linux's own scheduler. No heartbeat is due afterwards.
  virtual void Release() = 0;
};

}  // namespace plugsched
