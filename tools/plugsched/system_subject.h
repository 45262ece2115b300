// The whole system as the subject of a live run, which answers status and set meanwhile.
#pragma once

#include <map>
#include <optional>

#include "framework/live/command_subject.h"
#include "framework/live/system_driver.h"
#include "framework/study/runs.h"
#include "tools/plugsched/mailbox.h"

namespace plugsched {

class SystemSubject final : public CommandSubject {
 public:
  // `setting` gives the machine and the tick rate.
  SystemSubject(Contender in_force, const Workload& setting, const SystemDriver& driver,
                const Mailbox& mailbox)
      : CommandSubject({}),
        in_force_(std::move(in_force)),
        setting_(setting),
        driver_(driver),
        mailbox_(mailbox) {}

  TaskId Introduce(Core& core, const ThreadEvent& creation, TaskId parent) override;
  int descriptor() const override { return mailbox_.descriptor(); }
  bool Tell(Core& core) override;
  bool IsSpent() const override;

  // What root has asked for instead, which ends the run.
  const std::optional<Contender>& successor() const { return successor_; }

 private:
  absl::StatusOr<std::string> Set(const std::vector<std::string>& words);
  std::string Status(Core& core, bool as_json);

  Contender in_force_;
  const Workload& setting_;
  const SystemDriver& driver_;
  const Mailbox& mailbox_;
  std::optional<Contender> successor_;
  std::map<TaskId, Tid> threads_;  // some may have ended
  int introduced_ = 0;
  Time rests_until_{};
};

}  // namespace plugsched
