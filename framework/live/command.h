// Runs the user's command as a shell would: with the terminal, its own signals, and under sudo as
// the user who called.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

// Replaces this process, or says why not and exits 126 or 127. It first gives up root for sudo's
// caller, and unblocks all signals.
[[noreturn]] void ExecCommand(const std::vector<std::string>& words);

// While one exists, the signals that would end this process are held, to be read from it instead.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  // Readable when a signal has come, or a child has changed.
  int descriptor() const { return *signals_; }

  // Those that have come and are to be passed on.
  std::vector<int> Take() const;

  // Passes those that have come to `process`, but not the terminal's, which it gets anyway.
  void ForwardTo(pid_t process) const;

 private:
  sigset_t before_{};
  Descriptor signals_;
};

}  // namespace plugsched
