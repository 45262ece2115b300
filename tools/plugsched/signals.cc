#include "tools/plugsched/signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <list>

#include "framework/os/descriptor.h"

namespace plugsched {
namespace {

constexpr std::array kInterruptions{SIGINT, SIGTERM, SIGHUP};

// The handler may run at any moment and in any thread, so a text that it reads is never freed.
auto* const advice_texts = new std::list<std::string>;
std::atomic<const char*> interruption_advice = "";

// Child processes inherit the handler, but only this process prints the message.
pid_t main_process = 0;

void OnInterruption(int signal) {
  if (getpid() == main_process) {
    if (isatty(STDERR_FILENO) == 1) WriteAll(STDERR_FILENO, "\r\033[K");
    WriteAll(STDERR_FILENO, "error: interrupted; no output file is half-written\n");
    WriteAll(STDERR_FILENO, interruption_advice.load());
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

// A signal that was ignored, as under nohup, stays ignored. exec resets handlers, so a command that
// we start inherits the dispositions that we were given.
void Catch(int signal, void (*handler)(int)) {
  if (std::signal(signal, handler) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
}

}  // namespace

void SurviveFailedWrites() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) Catch(signal, [](int /*signal*/) {});
}

void HandleSignals(const Verb& verb) {
  main_process = getpid();
  if (verb.takes_command) return;
  for (const int signal : kInterruptions) Catch(signal, OnInterruption);
}

void SayIfInterrupted(const std::string& advice) {
  interruption_advice = advice_texts->emplace_back(advice.empty() ? "" : advice + "\n").c_str();
}

Uninterrupted::Uninterrupted() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : kInterruptions) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before_);
}

Uninterrupted::~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace plugsched
