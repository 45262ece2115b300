// What a live run runs: a command, or a workload that is played.
#pragma once

#include "framework/core/core.h"
#include "framework/live/live_driver.h"

namespace plugsched {

class LiveTarget {
 public:
  virtual ~LiveTarget() = default;

  // In a process of its own, which it ends.
  virtual void Exec() = 0;

  // Whether that process only starts threads, and is pointless without the supervisor.
  virtual bool OnlyStartsThreads() const { return false; }

  // ---- The rest is called in the supervisor. ----

  virtual absl::Status Prepare(const Core& /*core*/) { return absl::OkStatus(); }

  // `parent` may be kNone.
  virtual TaskId AddTask(Core& core, const ThreadEvent& creation, TaskId parent) = 0;
  virtual void OnChange(Core& /*core*/, TaskId /*task*/, const ThreadProperties& /*properties*/) {}
  virtual bool IsAboutToExit(TaskId /*task*/) const { return false; }
  virtual ps_sleep_kind SleepKindOf(TaskId /*task*/, bool uninterruptible) const {
    return uninterruptible ? PS_SLEEP_DISK : PS_SLEEP_UNKNOWN;
  }

  // When the descriptor is readable, it has something to tell the core. False ends the run.
  virtual int descriptor() const { return -1; }
  virtual bool HandleInput(Core& /*core*/) { return true; }
  virtual bool ShouldStop() const { return false; }  // this ends it too
  virtual Duration duration() const { return kLongestRun; }

  // Names the groups, and adds what only it knows.
  virtual void Report(RunResult& result) = 0;
};

}  // namespace plugsched
