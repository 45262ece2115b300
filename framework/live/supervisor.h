// The live host: it tells the core what real threads do, and a driver what the core decides.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/live/live_target.h"
#include "framework/live/watchdog.h"

namespace plugsched {

class Supervisor final : private Host {
 public:
  explicit Supervisor(LiveTarget& target) : target_(target) {}

  absl::Status Load(const Plugin& plugin, const CoreOptions& options);

  // Starts the subject, and returns when it has ended or the plugin has broken a rule.
  absl::StatusOr<RunResult> Run(LiveDriver& driver, Watchdog& watchdog);

  bool IsAboutToExit(Tid thread) const {
    return TaskOf(thread) != TaskId::kNone && target_.IsAboutToExit(TaskOf(thread));
  }

 private:
  struct Member {
    Tid thread;
    TaskId parent;
    Duration cpu_time = kNever;  // until it is known
  };

  std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) override;
  void Stop(Cpu cpu, TaskId task) override;
  void OnTimer(uint64_t /*key*/) override {}

  Time NextLook() const;
  void CatchUp(Time time);
  void Apply(const ThreadEvent& event);
  TaskId TaskOf(Tid thread) const;
  absl::StatusOr<RunResult> Finish();

  LiveTarget& target_;
  LiveDriver* driver_ = nullptr;
  std::unique_ptr<Core> core_;
  Time start_{};
  int waiting_ = 0;  // runnable tasks that are on no CPU
  Time punctual_until_{};
  std::vector<Member> members_;  // by id
  absl::flat_hash_map<Tid, TaskId> tasks_;
};

}  // namespace plugsched
