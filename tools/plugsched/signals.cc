#include "tools/plugsched/signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <list>
#include <set>

#include "framework/core/plugin.h"
#include "framework/os/descriptor.h"
#include "framework/os/signal_stack.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {
namespace {

constexpr std::array kInterruptions{SIGINT, SIGTERM, SIGHUP};

// A handler may run in any thread, so the texts that it reads are never changed or freed.
class LastWords {
 public:
  void Set(std::string text) { current_ = texts_->emplace_back(std::move(text)).c_str(); }
  void Say() const { WriteAll(STDERR_FILENO, current_.load()); }

 private:
  std::list<std::string>* texts_ = new std::list<std::string>;
  std::atomic<const char*> current_ = "";
};

LastWords interruption_advice;
LastWords crash_report;
pid_t speaker = 0;  // workers inherit the handlers, and must end in silence
Exit crash_status = Exit::kPluginFault;

void DieOf(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void OnInterruption(int signal) {
  if (getpid() == speaker) {
    if (isatty(STDERR_FILENO) == 1) WriteAll(STDERR_FILENO, "\r\033[K");
    WriteAll(STDERR_FILENO, "error: interrupted; no output file is half-written\n");
    interruption_advice.Say();
  }
  DieOf(signal);
}

void OnCrash(int signal) {
  if (getpid() != speaker) {
    DieOf(signal);
    return;
  }
  crash_report.Say();
  _exit(static_cast<int>(crash_status));
}

// What was ignored, as under nohup, stays so. A handler ends at exec, so a command gets the same.
void Catch(int signal, void (*handler)(int)) {
  if (std::signal(signal, handler) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
}

}  // namespace

void SurviveFailedWrites() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) Catch(signal, [](int /*signal*/) {});
}

void HandleSignals(const Verb& verb) {
  speaker = getpid();
  if (verb.takes_command) {
    crash_status = Exit::kOwnFailure;
  } else {
    for (const int signal : kInterruptions) Catch(signal, OnInterruption);
  }
}

void SayIfInterrupted(const std::string& advice) {
  interruption_advice.Set(advice.empty() ? "" : advice + "\n");
}

void SuspectOfCrashes(const std::string& selector) {
  static std::set<std::string> suspects;
  if (!IsPluginFile(selector) || !suspects.insert(selector).second) return;
  std::string report = "error: the run crashed, most likely in a plugin file. To find where:\n";
  for (const std::string& file : suspects)
    report += "  plugsched check " + ShellWord("cpusched=" + file) + "\n";
  crash_report.Set(report);

  static const SignalStack kRoom;
  struct sigaction action{};
  action.sa_handler = OnCrash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL})
    sigaction(signal, &action, nullptr);
}

Uninterrupted::Uninterrupted() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : kInterruptions) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before_);
}

Uninterrupted::~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace plugsched
