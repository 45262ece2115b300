// The whole system as the target of a live run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "framework/live/command_target.h"
#include "framework/live/daemon/daemon.h"

namespace plugsched {

// Gives the core a task for each of the system's threads, and answers `status` and `set` requests.
// It lasts for one instance of a plugin: an accepted `set` ends the run.
class SystemTarget final : public CommandTarget {
 public:
  SystemTarget(SchedulerChoice current, const DaemonOptions& options, const SystemDriver& driver,
               const ControlSocket& socket)
      : CommandTarget({}),
        current_(std::move(current)),
        options_(options),
        driver_(driver),
        socket_(socket) {}

  TaskId AddTask(Core& core, const ThreadEvent& creation, TaskId parent) override;
  int descriptor() const override { return socket_.descriptor(); }
  bool HandleInput(Core& core) override;
  bool ShouldStop() const override;

  // The scheduler to run next, if a `set` request has been accepted.
  const std::optional<SchedulerChoice>& successor() const { return successor_; }

 private:
  absl::StatusOr<std::string> Set(const std::vector<std::string>& words);
  DaemonStatus Status(Core& core) const;

  SchedulerChoice current_;
  const DaemonOptions& options_;
  const SystemDriver& driver_;
  const ControlSocket& socket_;
  std::optional<SchedulerChoice> successor_;
  std::map<TaskId, Tid> threads_;  // may still hold threads that have exited
  int tasks_added_ = 0;
  Time busy_until_{};  // until then, only the privileged user's requests are answered
};

}  // namespace plugsched
