#include "framework/live/ladder/guardian_process.h"

#include <poll.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cstring>
#include <map>
#include <utility>

#include "framework/live/command.h"
#include "framework/live/ladder/rungs.h"
#include "framework/live/live_driver.h"
#include "framework/live/proc.h"
#include "framework/model/text.h"
#include "framework/os/affinity.h"
#include "framework/os/exit_status.h"

namespace plugsched {
namespace {

constexpr int kRoundMs = 50;
constexpr Duration kLongestSilence = 10 * kHeartbeatInterval;
constexpr Duration kLongestSetUp = std::chrono::seconds(10);

// A fork that is under way copies a rung before its child can be seen, so the sweep is repeated.
constexpr int kRoundsOfSweeping = 40;

bool ReadByte(const Descriptor& from, char& byte) { return read(*from, &byte, 1) == 1; }

bool IsTerminalStop(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

class Tie final : public Watchdog {
 public:
  explicit Tie(GuardianState& shared) : board(shared) {}

  Tid command() const override { return command_id; }
  void StartCommand() override {
    board.started = true;
    WriteAll(*gate.writer, "!");
  }
  int descriptor() const override { return *ended.reader; }
  void Heartbeat() override { board.deadline = MonotonicNow() + kLongestSilence; }
  void Release() override {
    if (!wish.writer) return;
    board.deadline = kNever;
    wish.writer = Descriptor();
    char byte = 0;
    ReadByte(released.reader, byte);
  }

  GuardianState& board;
  Tid command_id = kUnknownTid;
  Channel gate = Channel::Open();

  // Each is a signal by being closed.
  Channel ended;
  Channel wish;
  Channel released;
};

class Guardian {
 public:
  Guardian(const Guarded& guarded, GuardianState& board, CallerLinks caller)
      : guarded_(guarded), board_(board), caller_(std::move(caller)), tie_(board) {}

  void Run() {
    board_.Post(SetUp());
    while (command_ > 0 || supervisor_ > 0) Round();
    Release();
    const bool orphans = waitpid(-1, nullptr, WNOHANG) >= 0;
    Tell(orphans ? Word::kEndedWithOrphans : Word::kEnded);
    // Whoever reads the command's output must see its end.
    close_range(0, ~0U, 0);
    for (; orphans && sweeps_left_ > 0; poll(nullptr, 0, kRoundMs)) Sweep();
    while (wait(nullptr) >= 0 || errno == EINTR) {
    }
  }

 private:
  void Tell(Word word) const { WriteAll(*caller_.done, std::string(1, static_cast<char>(word))); }

  absl::Status SetUp() {
    if (mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0) {
      return absl::PermissionDeniedError(absl::StrCat(
          "cannot mount /proc for the command: ", ErrorText(errno),
          ".\nLive scheduling needs root, and a container must allow the system call mount."));
    }
    own_proc_ = true;
    if (StartCommand() && StartSupervisor()) return absl::OkStatus();
    tie_.gate = {};
    return absl::InternalError("cannot start a process: " + ErrorText(errno));
  }

  bool StartCommand() {
    command_ = tie_.command_id = fork();
    if (command_ != 0) return command_ > 0;
    caller_ = {};
    tie_.gate.writer = Descriptor();
    if (char byte = 0; ReadByte(tie_.gate.reader, byte)) guarded_.become_command();
    _exit(1);
  }

  // The terminal's stops are for the command and the caller. The guardian only notes them.
  bool StartSupervisor() {
    sigset_t held;
    sigprocmask(SIG_BLOCK, nullptr, &held);
    for (const int signal : {SIGCHLD, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, nullptr);
    signals_ = Descriptor(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
    for (Channel* channel : {&tie_.ended, &tie_.wish, &tie_.released}) *channel = Channel::Open();
    board_.deadline = MonotonicNow() + kLongestSetUp;
    supervisor_ = fork();
    if (supervisor_ == 0) Supervise();
    tie_.gate = {};
    tie_.wish.writer = Descriptor();
    // Whoever kills every plugsched by name should not take the command with it.
    prctl(PR_SET_NAME, "ps-guardian");
    std::strncpy(program_invocation_name, "guardian", std::strlen(program_invocation_name));
    SetFifoPriority(0, kGuardianRung);
    return supervisor_ > 0;
  }

  [[noreturn]] void Supervise() {
    prctl(PR_SET_NAME, "ps-supervisor");
    // A core dump would wait for threads that the command's keep off the CPU.
    prctl(PR_SET_DUMPABLE, 0);
    caller_ = {};
    tie_.ended.writer = Descriptor();
    tie_.released.writer = Descriptor();
    try {
      board_.Post(guarded_.supervise(tie_));
    } catch (const std::exception& error) {
      board_.Post(absl::InternalError(error.what()));
    }
    _exit(0);
  }

  void Round() {
    std::array<pollfd, 3> watched{
        {{*signals_, POLLIN}, {*caller_.signals, POLLIN}, {*tie_.wish.reader, POLLIN}}};
    poll(watched.data(), watched.size(), kRoundMs);
    for (signalfd_siginfo signal{}; read(*signals_, &signal, sizeof(signal)) > 0;) {
      const auto number = static_cast<int>(signal.ssi_signo);
      if (IsTerminalStop(number) || number == SIGCONT) suspended_ = number != SIGCONT;
      if (signal.ssi_code != SI_KERNEL) group_signalled_[number] = MonotonicNow();
    }
    Reap();
    if (watched[1].revents != 0) HearCaller();
    if (watched[2].revents != 0) Release();
    // Linux tells of its death or stop only when all its threads have had a CPU.
    const std::optional<ThreadStatus> supervisor = StatusOf(supervisor_);
    if (released_) {
      Sweep();
    } else if (!supervisor) {
      Release();
    } else if (supervisor->state == 'T') {
      Dismiss(absl::InternalError("the supervisor was stopped"));
    } else if (MonotonicNow() > board_.deadline.load()) {
      Dismiss(
          absl::AbortedError("the supervisor hung, in the plugin or behind a real-time thread"));
    } else if (IsCallerStopped()) {
      Dismiss(absl::InternalError("plugsched was stopped"));
    }
  }

  void Reap() {
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (child == supervisor_ && WIFSTOPPED(status)) {
        Dismiss(absl::InternalError("the supervisor was stopped"));
      } else if (child == supervisor_) {
        supervisor_ = 0;
        if (status != 0) {
          board_.Post(absl::AbortedError(
              absl::StrCat("the supervisor, which runs the plugin, ended: ",
                           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it called exit")));
        }
        // Its last order may have come after the release.
        sweeps_left_ = kRoundsOfSweeping;
        Release();
      } else if (child == command_ && WIFSTOPPED(status)) {
        // It stopped only itself, and the shell waits for the caller.
        if (IsTerminalStop(WSTOPSIG(status)) && !std::exchange(suspended_, true))
          Tell(Word::kCommandStopped);
      } else if (child == command_) {
        command_ = 0;
        board_.command_status = ExitStatusOf(status);
        tie_.ended.writer = Descriptor();
      }
    }
  }

  void HearCaller() {
    if (char signal = 0; !ReadByte(caller_.signals, signal)) {
      caller_.signals = Descriptor();
      Dismiss(absl::InternalError("plugsched was killed"));
    } else if (command_ > 0) {
      // What was sent to our whole process group has reached the command already.
      const auto sent = group_signalled_.extract(signal);
      const bool has_it = !sent.empty() && MonotonicNow() - sent.mapped() < kLongestSilence &&
                          getpgid(command_) == getpgid(0);
      if (!has_it) kill(command_, signal);
      if (signal == SIGCONT) suspended_ = false;
    }
  }

  // By the terminal it is no fault. On a second look, the signal that says so has surely come.
  bool IsCallerStopped() {
    std::array<char, 256> text{};
    const bool stopped = pread(*caller_.status, text.data(), text.size() - 1, 0) > 0 &&
                         std::strstr(text.data(), "\nState:\tT") != nullptr && !suspended_;
    return std::exchange(caller_was_stopped_, stopped) && stopped;
  }

  void Dismiss(const absl::Status& reason) {
    if (supervisor_ > 0) {
      board_.Post(reason);
      kill(supervisor_, SIGKILL);
    }
    Release();
  }

  void Release() {
    if (std::exchange(released_, true) || !own_proc_) return;
    if (guarded_.command_needs_supervisor && command_ > 0) kill(command_, SIGKILL);
    for (const Tid thread : AllThreads()) {
      if (thread != getpid()) MakeOrdinary(thread);
    }
    sweeps_left_ = kRoundsOfSweeping;
    Sweep();
    SetFifoPriority(0, 0);
    tie_.wish.reader = Descriptor();
    tie_.released.writer = Descriptor();
  }

  void Sweep() {
    if (sweeps_left_ == 0) return;
    --sweeps_left_;
    for (const Tid thread : AllThreads()) {
      const Policy policy = KernelPolicyOf(thread).value_or(Policy());
      if (policy.kind == PS_POLICY_FIFO && policy.realtime_priority <= kLauncherRung)
        MakeOrdinary(thread);
    }
  }

  // In this order, since a real-time thread that is unpinned may take any CPU.
  void MakeOrdinary(Tid thread) const {
    SetFifoPriority(thread, 0);
    SetAffinity(thread, usual_cpus_);
  }

  const Guarded& guarded_;
  GuardianState& board_;
  CallerLinks caller_;
  Tie tie_;
  const std::vector<Cpu> usual_cpus_ = AllowedCpus();
  Descriptor signals_;
  pid_t command_ = 0;
  pid_t supervisor_ = 0;
  bool own_proc_ = false;  // until then, /proc lists threads that are not ours
  std::map<int, Time> group_signalled_;
  bool suspended_ = false;
  bool caller_was_stopped_ = false;
  bool released_ = false;
  int sweeps_left_ = 0;
};

}  // namespace

void GuardianState::Post(const absl::Status& error) {
  absl::StatusCode none = absl::StatusCode::kOk;
  if (!error.ok() && code.compare_exchange_strong(none, error.code())) {
    error.message().copy(message.data(), message.size() - 1);
  }
}

absl::Status GuardianState::Error() const { return {code, message.data()}; }

void BecomeGuardian(const Guarded& guarded, GuardianState& board, CallerLinks caller) {
  Guardian(guarded, board, std::move(caller)).Run();
  _exit(0);
}

}  // namespace plugsched
