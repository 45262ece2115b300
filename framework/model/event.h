// The stream of what happened in a run. Observers only read it: watching never changes a result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

enum class EventKind : uint8_t {
  kCreated,     // `other` is the parent, if any
  kRunnable,    // new or woken; `other` is the waker, if any
  kDispatched,  // put on `cpu`; `value` is the cost of the switch in ns
  kPreempted,   // taken off `cpu` while still runnable
  kResumed,     // back on `cpu` in the instant in which it was taken off; no switch
  kBlocked,     // `value` is the ps_sleep_kind
  kYielded,
  kExec,
  kExited,
  kReniced,          // `value` is the new nice
  kPolicyChanged,    // `value` is the new ps_policy
  kAffinityChanged,  // `value` is the number of CPUs now allowed
  kLent,             // its priority, to `other`; or to nobody any more
  kLockAwaited,      // lock number `value`, called `text`, which `other` holds
  kLockPassed,       // lock number `value`, which it waited for, is now its own
  kExplained,        // `text` is the plugin's reason
  kRenamed,
};

struct Event {
  Time time{};
  EventKind kind = EventKind::kCreated;
  TaskId task = TaskId::kNone;
  TaskId other = TaskId::kNone;
  Cpu cpu = kNoCpu;
  int64_t value = 0;
  const ps_task* view = nullptr;  // the task's name and properties; lasts for the call
};

// What an observer may ask about a living task, between instants.
class Inspector {
 public:
  virtual ~Inspector() = default;
  virtual int PriorityOf(TaskId task) = 0;
  virtual std::optional<int> UsageEstimateOf(TaskId task) = 0;  // in millionths of a CPU
};

class Observer {
 public:
  virtual ~Observer() = default;

  // `text` lasts for the call, and is empty unless the kind of event says otherwise.
  virtual void OnEvent(const Event& event, std::string_view text) = 0;

  // Whether to ask the plugin for kExplained events, which take time to word.
  virtual bool WantsReasons() const { return false; }

  // Time is about to pass with no event. Called only if it is wanted.
  virtual void OnPause(Time /*from*/, Time /*until*/, Inspector& /*inspector*/) {}
  virtual bool WantsPauses() const { return false; }
};

// One line for a person, given the names of event.task and event.other.
std::string Describe(const Event& event, std::string_view task, std::string_view other);

}  // namespace plugsched
