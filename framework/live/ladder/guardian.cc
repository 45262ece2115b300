// The caller's side: it starts the guardian, passes signals on, and waits.
#include "framework/live/ladder/guardian.h"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "framework/live/command.h"
#include "framework/live/ladder/guardian_process.h"
#include "framework/live/ladder/rungs.h"
#include "framework/live/proc.h"
#include "framework/model/text.h"
#include "framework/os/shared_memory.h"

namespace plugsched {
namespace {

// Returns whether the guardian saw the run to its end.
bool AwaitGuardian(pid_t guardian, const HeldSignals& signals, int forward, int done) {
  std::array<pollfd, 2> watched{{{signals.descriptor(), POLLIN}, {done, POLLIN}}};
  Word word = Word::kCommandStopped;
  bool heard = true;
  while (heard && word == Word::kCommandStopped) {
    poll(watched.data(), watched.size(), -1);
    for (const int signal : signals.Take())
      WriteAll(forward, std::string(1, static_cast<char>(signal)));
    if (siginfo_t child{};
        waitid(P_PID, guardian, &child, WSTOPPED | WNOHANG) == 0 && child.si_pid != 0)
      kill(guardian, SIGCONT);
    if (watched[1].revents == 0) continue;
    heard = read(done, &word, 1) == 1;
    if (heard && word == Word::kCommandStopped) {
      static_cast<void>(std::raise(SIGTSTP));
      WriteAll(forward, std::string(1, SIGCONT));
    }
  }
  // It stays for as long as anything that the command left behind.
  waitpid(guardian, nullptr, heard && word == Word::kEndedWithOrphans ? WNOHANG : 0);
  return heard;
}

// A shell in the namespace cannot name our process group, to give the terminal back to it.
class TerminalKeeper {
 public:
  ~TerminalKeeper() {
    const pid_t holder = tcgetpgrp(*terminal_);
    if (!was_ours_ || holder <= 0 || kill(-holder, 0) == 0) return;
    const auto before = std::signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(*terminal_, getpgrp());
    static_cast<void>(std::signal(SIGTTOU, before));
  }

 private:
  Descriptor terminal_{open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  bool was_ours_ = tcgetpgrp(*terminal_) == getpgrp();
};

}  // namespace

GuardedOutcome RunGuarded(const Guarded& guarded) {
  const std::shared_ptr<GuardianState> board = MapShared<GuardianState>();
  Channel forward = Channel::Open();
  Channel done = Channel::Open();
  CallerLinks links{std::move(forward.reader), std::move(done.writer),
                    Descriptor(open("/proc/self/status", O_RDONLY | O_CLOEXEC))};
  const TerminalKeeper terminal;
  const HeldSignals signals;
  const auto guardian =
      static_cast<pid_t>(syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWNS | SIGCHLD, 0, 0, 0, 0));
  if (guardian < 0) {
    return {absl::PermissionDeniedError(absl::StrCat(
        "cannot make a PID namespace: ", ErrorText(errno),
        ".\nLive scheduling needs root: run this with sudo. A container needs CAP_SYS_ADMIN and\n"
        "CAP_SYS_NICE, and must allow the system calls clone, mount and perf_event_open."))};
  }
  if (guardian == 0) {
    forward = {};
    BecomeGuardian(guarded, *board, std::move(links));
  }
  links = {};
  const bool raised = guarded.takes_every_cpu && SetFifoPriority(0, kSupervisorRung);
  const bool seen_through = AwaitGuardian(guardian, signals, *forward.writer, *done.reader);
  if (raised) SetFifoPriority(0, 0);
  if (!seen_through) {
    return {absl::InternalError("the guardian was killed, and with it all that it guarded")};
  }
  return {board->Error(),
          board->started ? std::optional(board->command_status.load()) : std::nullopt};
}

}  // namespace plugsched
