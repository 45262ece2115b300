#include "framework/live/daemon/daemon.h"

#include <poll.h>

#include "framework/live/daemon/system_target.h"
#include "framework/live/supervisor.h"
#include "framework/model/status.h"
#include "framework/os/plugin_activity.h"

namespace plugsched {
namespace {

// The host of a trial instance, which never has a task to run.
class IdleHost final : public Host {
 public:
  std::optional<Duration> Start(Cpu /*cpu*/, TaskId /*task*/, bool /*resumed*/) override {
    return std::nullopt;
  }
  void Stop(Cpu /*cpu*/, TaskId /*task*/) override {}
  void OnTimer(uint64_t /*key*/) override {}
};

bool IsReadable(int descriptor) {
  pollfd watched{descriptor, POLLIN};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace

absl::Status CheckChoice(const SchedulerChoice& choice, const DaemonOptions& options) {
  const StdoutToStderr redirection;
  IdleHost host;
  return Core::Create(choice.plugin, options.CoreOptionsFor(choice), host).status();
}

absl::Status Serve(SchedulerChoice choice, SystemDriver& driver, Watchdog& watchdog,
                   const DaemonOptions& options) {
  const StdoutToStderr redirection;
  ControlSocket socket;
  PS_RETURN_IF_ERROR(socket.Open(options.socket_path));
  // Each turn of the loop runs one instance of a plugin.
  while (!IsReadable(watchdog.descriptor())) {
    watchdog.Heartbeat();
    SystemTarget target(choice, options, driver, socket);
    Supervisor supervisor(target);
    PS_RETURN_IF_ERROR(supervisor.Load(choice.plugin, options.CoreOptionsFor(choice)));
    options.on_start(choice.plugin);
    driver.StartOver();
    PS_RETURN_IF_ERROR(supervisor.Run(driver, watchdog).status());
    PS_RETURN_IF_ERROR(driver.Health());
    choice = target.successor().value_or(choice);
  }
  return absl::OkStatus();
}

}  // namespace plugsched
