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
#include "framework/model/descriptor.h"

namespace plugsched {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
};

// Who ran sudo, if that is how this process became root.
std::optional<User> SudoCaller();

// Replaces this process, or says why not and exits 126 or 127. It first gives up root for sudo's
// caller, and unblocks all signals.
[[noreturn]] void BecomeCommand(const std::vector<std::string>& words);

// As a shell gives it: 128 + N for death by signal N.
int ExitStatusOf(int wait_status);

// If Ctrl-C ended the command, this process dies of it too. Only then does a script stop.
void EndIfInterrupted(int exit_status);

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
