// plugsched daemon
#include <iostream>

#include "framework/input/values.h"
#include "framework/live/daemon/boot_line.h"
#include "framework/live/daemon/daemon.h"
#include "framework/live/daemon/daemon_watchdog.h"
#include "framework/live/daemon/sched_ext/ext_driver.h"
#include "framework/live/proc.h"
#include "framework/live/real_topology.h"
#include "framework/model/status.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/plugin_files.h"
#include "tools/plugsched/verbs/set.h"
#include "tools/plugsched/verbs/status.h"

namespace plugsched {
namespace {

// The daemon's SCHED_FIFO priority. It is below that of the kernel's own real-time threads, because
// one of those must be able to run in order to eject a scheduler.
constexpr int kDaemonPriority = 40;

void Log(const std::string& line) { std::cerr << "plugsched: " + line + "\n"; }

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

absl::Status AttachAndServe(const SchedulerChoice& choice, const Workload& parameters,
                            const RealCpus& cpus) {
  const DaemonOptions options{.topology = cpus.topology,
                              .hz = parameters.hz,
                              .seed = parameters.seed,
                              .parse_set = ParseSetRequest,
                              .format_status = FormatDaemonStatus,
                              .on_start = [&](const Plugin& plugin) {
                                Log(plugin.name() + " is in force on " +
                                    Counted(parameters.machine.cpus, "CPU") +
                                    "; it is not told of cgroups' weights or quotas");
                              }};
  // From here the watchdog guards loading, and `set` must be able to load a file that was rebuilt.
  StopGuardingPluginFiles();
  DaemonWatchdog watchdog;
  watchdog.Heartbeat();
  PS_RETURN_IF_ERROR(CheckChoice(choice, options));
  // Attaching and detaching the driver may take longer than the watchdog allows.
  watchdog.Release();
  PS_ASSIGN_OR_RETURN(const std::unique_ptr<SystemDriver> driver, AttachDriver(cpus));
  absl::Status outcome = Serve(choice, *driver, watchdog, options);
  watchdog.Release();
  return outcome;
}

// Returns nothing if neither the arguments nor the boot line name a scheduler.
absl::StatusOr<std::optional<Contender>> ChooseFromArgumentsOrBootLine(
    const CommandLine& command_line, const Workload& parameters) {
  if (command_line.Has("cpusched")) return ChooseOne(parameters, command_line);
  const BootLine boot = ParseBootLine(ReadSmallFile("/proc/cmdline"));
  if (!boot.scheduler) return std::nullopt;
  const absl::StatusOr<Contender> named =
      ChooseOne(parameters, command_line.With("cpusched", *boot.scheduler));
  PS_RETURN_IF_ERROR(At({"/proc/cmdline"}, named.status()));
  Contender contender{named->plugin, named->TunablesAmong(boot.dotted)};
  contender.tunables.insert(contender.tunables.end(), named->tunables.begin(),
                            named->tunables.end());
  return contender;
}

absl::Status ChooseAndServe(const CommandLine& command_line) {
  if (!command_line.files().empty())
    return BadInput("the daemon takes no file; a scheduler is chosen with cpusched=NAME");
  PS_ASSIGN_OR_RETURN(const std::vector<Cpu> online,
                      ParseCpuList(Trimmed(ReadSmallFile("/sys/devices/system/cpu/online"))));
  Workload parameters;
  parameters.machine.cpus = static_cast<int>(online.size());
  PS_RETURN_IF_ERROR(ApplyOverrides(command_line, parameters));
  PS_ASSIGN_OR_RETURN(const std::optional<Contender> contender,
                      ChooseFromArgumentsOrBootLine(command_line, parameters));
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
  return AttachAndServe({contender->plugin, contender->tunables}, parameters, DescribeCpus(online));
}

absl::StatusOr<Exit> RunDaemon(const CommandLine& command_line) {
  const absl::Status outcome = ChooseAndServe(command_line);
  if (!outcome.ok()) Log("error: " + std::string(outcome.message()));
  Log("the daemon is exiting, and leaves the CPUs to the kernel");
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
              "Without cpusched=, it takes the scheduler from the kernel's boot line. It needs "
              "root, and Linux 6.12 or later with sched_ext. See also the verbs status and set.",
          .examples = {"cpusched=ule ule.slice=4"},
          .options = {SchedulerOption(), HzOption()},
          .run = RunDaemon};
}

}  // namespace plugsched
