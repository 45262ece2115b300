#include "framework/live/daemon/daemon_watchdog.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace plugsched {
namespace {

constexpr unsigned kHangTimeoutSeconds = 2;
constexpr int kPluginFaultStatus = 3;

void OnFatalSignal(int signal) {
  WriteAll(STDERR_FILENO, signal == SIGALRM ? "plugsched: the daemon hung or was stopped"
                                            : "plugsched: the daemon crashed");
  WriteAll(STDERR_FILENO, "; the kernel's scheduler is back\n");
  _exit(kPluginFaultStatus);
}

}  // namespace

DaemonWatchdog::DaemonWatchdog() {
  for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL})
    static_cast<void>(std::signal(signal, OnFatalSignal));
  // Nothing would be scheduled while a core dump was being written.
  prctl(PR_SET_DUMPABLE, 0);
}

DaemonWatchdog::~DaemonWatchdog() { alarm(0); }

void DaemonWatchdog::Heartbeat() { alarm(kHangTimeoutSeconds); }

void DaemonWatchdog::Release() { alarm(0); }

}  // namespace plugsched
