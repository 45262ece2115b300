#include "framework/live/live_run.h"

#include "framework/live/ladder_driver.h"
#include "framework/live/supervisor.h"
#include "framework/live/this_machine.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

absl::Status Supervise(Subject& subject, const Plugin& plugin, const LiveOptions& options,
                       Leash& leash) {
  CoreOptions core{options.cpus.topology, options.tunables, options.hz, options.seed};
  if (options.observers) {
    PS_ASSIGN_OR_RETURN(core.observers, options.observers());
  }
  Supervisor supervisor(subject);
  PS_RETURN_IF_ERROR(supervisor.Load(plugin, core));
  PS_ASSIGN_OR_RETURN(
      std::unique_ptr<LadderDriver> driver,
      LadderDriver::Create({options.cpus.kernel_cpus, leash.command(), subject.IsLauncher(),
                            options.ring_bytes,
                            [&](Tid thread) { return supervisor.IsLeaving(thread); }}));
  absl::StatusOr<RunResult> result = supervisor.Run(*driver, leash);
  leash.Release();
  driver.reset();
  PS_RETURN_IF_ERROR(result.status());
  return options.report(*std::move(result));
}

}  // namespace

GuardedOutcome RunLive(Subject& subject, const Plugin& plugin, const LiveOptions& options) {
  return RunGuarded({[&] { subject.Become(); },
                     [&](Leash& leash) { return Supervise(subject, plugin, options, leash); },
                     subject.IsLauncher(),
                     options.cpus.kernel_cpus.size() >= AllowedCpus().size()});
}

}  // namespace plugsched
