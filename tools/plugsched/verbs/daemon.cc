// plugsched daemon
#include <sys/prctl.h>

#include <iostream>

#include "framework/input/values.h"
#include "framework/live/daemon/boot_line.h"
#include "framework/live/daemon/sched_ext/ext_driver.h"
#include "framework/live/proc.h"
#include "framework/live/real_topology.h"
#include "framework/live/supervisor.h"
#include "framework/model/status.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/system_target.h"

namespace plugsched {
namespace {

// Below the kernel's own real-time threads, one of which ejects a scheduler.
constexpr int kDaemonPriority = 40;
constexpr unsigned kSilenceSeconds = 2;

void Log(const std::string& line) { std::cerr << "plugsched: " + line + "\n"; }

// The kernel takes over when this process ends, so it is enough that a hang ends it.
class DaemonWatchdog final : public Watchdog {
 public:
  DaemonWatchdog() {
    const auto give_up = [](int signal) {
      WriteAll(STDERR_FILENO, signal == SIGALRM ? "plugsched: the daemon hung or was stopped"
                                                : "plugsched: the daemon crashed");
      WriteAll(STDERR_FILENO, "; the kernel's scheduler is back\n");
      _exit(static_cast<int>(Exit::kPluginFault));
    };
    for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL})
      static_cast<void>(std::signal(signal, give_up));
    // A core dump would hold the system up.
    prctl(PR_SET_DUMPABLE, 0);
  }
  ~DaemonWatchdog() override { alarm(0); }

  Tid command() const override { return kUnknownTid; }
  void StartCommand() override {}
  int descriptor() const override { return signals_.descriptor(); }
  void Heartbeat() override { alarm(kSilenceSeconds); }
  void Release() override { alarm(0); }

  bool IsSignalled() const {
    pollfd watched{descriptor(), POLLIN};
    return poll(&watched, 1, 0) > 0;
  }

 private:
  HeldSignals signals_;
};

absl::StatusOr<std::unique_ptr<SystemDriver>> AttachDriver([[maybe_unused]] const RealCpus& cpus) {
#ifdef PLUGSCHED_SCHED_EXT
  return SetFifoPriority(0, kDaemonPriority) ? AttachSchedExt(cpus.kernel_cpus)
                                             : RealTimeRefused(errno);
#else
  static_cast<void>(kDaemonPriority);
  return BadInput(
      "this program was built without the daemon; configure with -DPLUGSCHED_SCHED_EXT=ON");
#endif
}

// Each turn of the loop is one instance of a plugin.
absl::Status Serve(Contender contender, const Workload& setting, const RealCpus& cpus) {
  PS_ASSIGN_OR_RETURN(const std::unique_ptr<SystemDriver> driver, AttachDriver(cpus));
  DaemonWatchdog watchdog;
  ControlSocket socket;
  PS_RETURN_IF_ERROR(socket.Open());
  while (!watchdog.IsSignalled()) {
    watchdog.Heartbeat();
    SystemTarget target(contender, setting, *driver, socket);
    Supervisor supervisor(target);
    PS_RETURN_IF_ERROR(supervisor.Load(
        contender.plugin, {cpus.topology, contender.tunables, setting.hz, setting.seed}));
    Log(contender.plugin.name() + " is in force on " + Counted(setting.machine.cpus, "CPU"));
    driver->StartOver();
    PS_RETURN_IF_ERROR(supervisor.Run(*driver, watchdog).status());
    PS_RETURN_IF_ERROR(driver->Health());
    contender = target.successor().value_or(contender);
  }
  return absl::OkStatus();
}

// Nothing if neither the arguments nor the boot line name a scheduler.
absl::StatusOr<std::optional<Contender>> DaemonsChoice(const CommandLine& command_line,
                                                       const Workload& setting) {
  if (command_line.Has("cpusched")) return ChooseOne(setting, command_line);
  const BootLine boot = ParseBootLine(ReadSmallFile("/proc/cmdline"));
  if (!boot.scheduler) return std::nullopt;
  const absl::StatusOr<Contender> named =
      ChooseOne(setting, command_line.With("cpusched", *boot.scheduler));
  PS_RETURN_IF_ERROR(At({"/proc/cmdline"}, named.status()));
  Contender contender{named->plugin, TunablesOf(named->plugin.name(), boot.dotted)};
  contender.tunables.insert(contender.tunables.end(), named->tunables.begin(),
                            named->tunables.end());
  return contender;
}

absl::Status ChooseAndServe(const CommandLine& command_line) {
  if (!command_line.files().empty())
    return BadInput("the daemon takes no file; a scheduler is chosen with cpusched=NAME");
  PS_ASSIGN_OR_RETURN(const std::vector<Cpu> online,
                      ParseCpuList(Trimmed(ReadSmallFile("/sys/devices/system/cpu/online"))));
  Workload setting;
  setting.machine.cpus = static_cast<int>(online.size());
  PS_RETURN_IF_ERROR(ApplyOverrides(command_line, setting));
  PS_ASSIGN_OR_RETURN(const std::optional<Contender> contender,
                      DaemonsChoice(command_line, setting));
  if (access("/sys/kernel/sched_ext", F_OK) != 0) {
    return BadInput(
        "this kernel has no sched_ext, which needs Linux 6.12 or later with "
        "CONFIG_SCHED_CLASS_EXT. "
        "plugsched exec runs one command under a plugin on any kernel");
  }
  if (!contender) {
    Log("there is no cpusched= in the arguments or on the boot line");
    return absl::OkStatus();
  }
  PS_RETURN_IF_ERROR(
      SettingsOf(contender->plugin, contender->tunables, setting.machine, setting.hz).status());
  return Serve(*contender, setting, DescribeCpus(online));
}

absl::StatusOr<Exit> RunDaemon(const CommandLine& command_line) {
  const absl::Status outcome = ChooseAndServe(command_line);
  if (!outcome.ok()) Log("error: " + std::string(outcome.message()));
  Log("it ends, and leaves the CPUs to the kernel");
  if (outcome.ok()) return Exit::kDone;
  return absl::IsAborted(outcome) ? Exit::kPluginFault : Exit::kBadInput;
}

}  // namespace

Verb DaemonVerb() {
  return {.name = "daemon",
          .summary = "run the whole system under a scheduler, through sched_ext",
          .arguments = "[cpusched=NAME] [NAME.tunable=VALUE...] [options]",
          .description =
              "Makes the plugin the scheduler of every ordinary thread, until this process ends. "
              "Without cpusched= it reads the kernel's boot line. It needs root, and Linux 6.12 or "
              "later with sched_ext. See status and set.",
          .examples = {"cpusched=ule ule.slice=4"},
          .options = {SchedulerOption(), HzOption()},
          .run = RunDaemon};
}

}  // namespace plugsched
