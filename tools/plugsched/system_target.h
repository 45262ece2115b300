// The whole system as the subject of a live run, which answers status and set meanwhile.
#pragma once

#include <map>
#include <optional>

#include "framework/live/command_target.h"
#include "framework/live/daemon/control_socket.h"
#include "framework/live/daemon/system_driver.h"
#include "framework/study/runs.h"

namespace plugsched {

class SystemTarget final : public CommandTarget {
 public:
  // `setting` gives the machine and the tick rate.
  SystemTarget(Contender in_force, const Workload& setting, const SystemDriver& driver,
               const ControlSocket& socket)
      : CommandTarget({}),
        in_force_(std::move(in_force)),
        setting_(setting),
        driver_(driver),
        socket_(socket) {}

  TaskId AddTask(Core& core, const ThreadEvent& creation, TaskId parent) override;
  int descriptor() const override { return socket_.descriptor(); }
  bool HandleInput(Core& core) override;
  bool ShouldStop() const override;

  // What root has asked for instead, which ends the run.
  const std::optional<Contender>& successor() const { return successor_; }

 private:
  absl::StatusOr<std::string> Set(const std::vector<std::string>& words);
  std::string Status(Core& core, bool as_json);

  Contender in_force_;
  const Workload& setting_;
  const SystemDriver& driver_;
  const ControlSocket& socket_;
  std::optional<Contender> successor_;
  std::map<TaskId, Tid> threads_;  // some may have ended
  int introduced_ = 0;
  Time rests_until_{};
};

}  // namespace plugsched
