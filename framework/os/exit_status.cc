#include "framework/os/exit_status.h"

#include <sys/wait.h>

#include <csignal>

namespace plugsched {
namespace {

bool interrupted_by_terminal = false;

}  // namespace

int ExitStatusOf(int wait_status) {
  constexpr int kSignalled = 128;
  return WIFSIGNALED(wait_status) ? kSignalled + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void NoteTerminalInterrupt() { interrupted_by_terminal = true; }

void EndIfInterrupted(int exit_status) {
  if (interrupted_by_terminal && exit_status == ExitStatusOf(SIGINT))
    static_cast<void>(std::raise(SIGINT));
}

}  // namespace plugsched
