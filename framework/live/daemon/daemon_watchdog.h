// Ends the daemon if it or its plugin hangs or crashes. That is all the protection that the system
// needs, because the kernel's own scheduler takes over when the daemon's process ends.
#pragma once

#include "framework/live/command.h"
#include "framework/live/watchdog.h"

namespace plugsched {

// A watchdog inside the daemon's own process, made of an alarm and of signal handlers. After a
// hang, a crash or a plugin's call to exit, it logs the reason with the name of the running hook,
// and exits with status 3. A process may have only one DaemonWatchdog.
class DaemonWatchdog final : public Watchdog {
 public:
  DaemonWatchdog();
  ~DaemonWatchdog() override;

  // The daemon runs no command. Instead, a signal such as SIGTERM makes the descriptor readable.
  Tid command() const override { return kUnknownTid; }
  void StartCommand() override {}
  int descriptor() const override { return signals_.descriptor(); }

  void Heartbeat() override;
  void Release() override;

 private:
  HeldSignals signals_;
};

}  // namespace plugsched
