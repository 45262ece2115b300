// What the core needs from whatever carries out its decisions: a simulator or a real machine.
#pragma once

#include <cstdint>
#include <optional>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Starts and stops tasks on CPUs when the core says so.
class Host {
 public:
  virtual ~Host() = default;

  // Runs the task on an empty CPU. Returns how long the context switch takes, or nothing if the
  // task cannot be run. `resumed` means that the task was stopped on this CPU in the same instant,
  // so there is no switch. Start must not call the core.
  virtual std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) = 0;

  // The task has left the CPU, for whatever reason. Stop must not call the core.
  virtual void Stop(Cpu cpu, TaskId task) = 0;

  // A timer that the host set with Core::SetHostTimer is due. OnTimer may report events to the
  // core.
  virtual void OnTimer(uint64_t key) = 0;

  // The task's real-time priority, its own or an inherited one, has changed. OnPriorityChanged must
  // not call the core.
  virtual void OnPriorityChanged(TaskId /*task*/, int /*realtime_priority*/) {}
};

}  // namespace plugsched
