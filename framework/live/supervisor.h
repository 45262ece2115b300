// The main loop of every live run, and the live counterpart of the simulator.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/live/live_target.h"
#include "framework/live/watchdog.h"

namespace plugsched {

// Runs the core and the plugin against real threads. It passes the threads' events from a driver to
// the core, and passes the core's decisions back to the driver.
class Supervisor final : private Host {
 public:
  explicit Supervisor(LiveTarget& target) : target_(target) {}

  // Creates the core, and starts the plugin.
  absl::Status Load(const Plugin& plugin, const CoreOptions& options);

  // Starts the target, and returns when the target has ended or the plugin has broken a rule.
  absl::StatusOr<RunResult> Run(LiveDriver& driver, Watchdog& watchdog);

  bool IsAboutToExit(Tid thread) const {
    return TaskOf(thread) != TaskId::kNone && target_.IsAboutToExit(TaskOf(thread));
  }

 private:
  // What the supervisor knows of a task beyond what the core knows.
  struct TaskRecord {
    Tid thread;
    TaskId parent;
    Duration cpu_time = kNever;  // as the driver measured it; known once the thread has exited
  };

  std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) override;
  void Stop(Cpu cpu, TaskId task) override;
  void OnTimer(uint64_t /*key*/) override {}

  Time NextWakeUp() const;
  void CatchUp(Time time);
  void Apply(const ThreadEvent& event);
  TaskId TaskOf(Tid thread) const;
  absl::StatusOr<RunResult> Finish();

  LiveTarget& target_;
  LiveDriver* driver_ = nullptr;
  std::unique_ptr<Core> core_;
  Time start_{};
  int waiting_ = 0;                  // runnable tasks that are on no CPU
  Time no_batching_until_{};         // until then, each tick is handled on time; see NextWakeUp
  std::vector<TaskRecord> records_;  // indexed by task id
  absl::flat_hash_map<Tid, TaskId> tasks_;
};

}  // namespace plugsched
