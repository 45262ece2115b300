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
#include "framework/model/kernel_event.h"

namespace plugsched {

inline constexpr Duration kHeartbeat = std::chrono::milliseconds(100);

// The supervisor's end of its tie to the guardian.
class Leash {
 public:
  virtual ~Leash() = default;

  virtual Tid command() const = 0;  // which waits for StartCommand
  virtual void StartCommand() = 0;
  virtual int descriptor() const = 0;  // readable once the command has ended
  virtual void Beat() = 0;             // due every kHeartbeat

  // Returns once every thread is ordinary. No more beats are due.
  virtual void Release() = 0;
};

struct Guarded {
  std::function<void()> become_command;  // never returns
  std::function<absl::Status(Leash&)> supervise;
  bool command_needs_supervisor = false;  // it is killed rather than let go
  bool takes_every_cpu = false;           // then the caller must be real-time to run at all
};

struct GuardedOutcome {
  absl::Status status;                // of the supervisor; Aborted if it crashed or hung
  std::optional<int> command_status;  // if it was started; as a shell gives it
};

// Returns when both have ended. The calling process must have no other threads.
GuardedOutcome RunGuarded(const Guarded& guarded);

absl::Status RealTimeRefused(int error);

}  // namespace plugsched
