// What the core needs from whatever carries out its decisions: a simulator or a real machine.
#pragma once

#include <cstdint>
#include <optional>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

class Host {
 public:
  virtual ~Host() = default;

  // Runs the task on an empty CPU. Returns how long the switch takes, or nothing if it cannot be
  // done. `resumed` means that it is no switch: the task was stopped there in this same instant.
  // Must not call the core.
  virtual std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) = 0;

  // The task has left the CPU, for whatever reason. Must not call the core.
  virtual void Stop(Cpu cpu, TaskId task) = 0;

  // A timer that the host set with Core::SetHostTimer is due. May report events to the core.
  virtual void OnTimer(uint64_t key) = 0;
};

}  // namespace plugsched
