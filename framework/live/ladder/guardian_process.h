// The guardian's own process, and what it shares with the others. See guardian.h.
#pragma once

#include <array>
#include <atomic>

#include "framework/live/ladder/guardian.h"
#include "framework/os/descriptor.h"

namespace plugsched {

// In shared memory.
struct GuardianState {
  // The first error stands.
  void Post(const absl::Status& error);
  absl::Status Error() const;

  std::atomic<Time> deadline;  // for the supervisor's next sign of life
  std::atomic<bool> started;
  std::atomic<int> command_status;
  std::atomic<absl::StatusCode> code;
  std::array<char, 8192> message;
};

enum class Word : char { kEnded, kEndedWithOrphans, kCommandStopped };

struct CallerLinks {
  Descriptor signals{-1};  // a byte for each that the command is to get; closed if the caller dies
  Descriptor done{-1};     // gets Words
  Descriptor status{-1};   // the caller's file in /proc
};

[[noreturn]] void BecomeGuardian(const Guarded& guarded, GuardianState& board, CallerLinks caller);

}  // namespace plugsched
