// The events of a run, and the interface through which observers receive them. Observers only read,
// so observing a run never changes its result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// What happened to Event::task. The comments name members of Event; `text` is OnEvent's argument.
enum class EventKind : uint8_t {
  kCreated,     // `other` is the parent, if any
  kRunnable,    // new or woken; `other` is the waker, if any
  kDispatched,  // put on `cpu`; `value` is the cost of the switch in ns
  kPreempted,   // taken off `cpu` while still runnable
  kResumed,     // put back on `cpu` at the instant it was taken off, without a switch
  kBlocked,     // `value` is the ps_sleep_kind
  kYielded,
  kExec,
  kExited,
  kReniced,          // `value` is the new nice
  kPolicyChanged,    // `value` is the new ps_policy
  kAffinityChanged,  // `value` is the number of CPUs now allowed
  kLent,             // lends its priority to `other`, or stops lending if `other` is kNone
  kLockAwaited,      // waits for lock number `value`, named `text`, which `other` holds
  kLockPassed,       // gets lock number `value`, for which it was waiting
  kExplained,        // `text` is the plugin's reason for its decision
  kRenamed,
  kCgroupChanged,  // it has moved to view->cgroup
  // It is runnable and on no CPU, but may not run. `text` says why, as in "/web used its 50 ms of
  // this period". `value` is the id of the cgroup whose quota has run out, or one of the two
  // constants below. This lasts until kUnthrottled, kBlocked or kExited.
  kThrottled,
  kUnthrottled,
};

inline constexpr int64_t kThrottledByDeadlineBudget = -1;
inline constexpr int64_t kThrottledByRealtimeLimit = -2;

// One thing that happened to one task.
struct Event {
  Time time{};
  EventKind kind = EventKind::kCreated;
  TaskId task = TaskId::kNone;
  TaskId other = TaskId::kNone;
  Cpu cpu = kNoCpu;
  int64_t value = 0;
  const ps_task* view = nullptr;  // the task's name and properties; valid only during the call
};

// One thing that happened to one request. The comments name its members.
struct RequestEvent {
  enum class Kind : uint8_t {
    kBegun,   // in `task`, or by arriving if that is kNone
    kSent,    // `task` put a copy into `queue`
    kTaken,   // `task` got the copy that `sender` sent at `since`, through `queue` or a fork
    kEnded,   // `task` ended it at `since`, and no copy is waiting to be ended
    kClosed,  // nothing more can happen to it
  };

  Kind kind = Kind::kBegun;
  Time time{};
  int64_t request = 0;  // requests are numbered from 0, in the order in which they begin
  int request_kind = 0;
  TaskId task = TaskId::kNone;
  TaskId sender = TaskId::kNone;
  Time since{};
  const std::string* queue = nullptr;  // the name of a pipe or a semaphore, within the workload
  bool was_blocked = false;            // `task` had blocked, and was woken to take the copy
};

// One response time, of a request or of a task.
struct Response {
  std::string_view name;           // of the task or the kind of request; valid only during the call
  std::optional<int64_t> request;  // the request's number; a task's response has none
  Time start{};
  Duration length{};
  bool finished = true;
};

// Answers an observer's questions about a task that has not exited. See Observer::OnPause.
class Inspector {
 public:
  virtual ~Inspector() = default;
  virtual int PriorityOf(TaskId task) = 0;
  virtual std::optional<int> UsageEstimateOf(TaskId task) = 0;  // in millionths of a CPU
  virtual std::string DumpPlugin() { return ""; }
};

// Receives the events of a run, in order of time.
class Observer {
 public:
  virtual ~Observer() = default;

  // `text` is valid only during the call. It is empty unless EventKind gives it a meaning.
  virtual void OnEvent(const Event& event, std::string_view text) = 0;

  // Whether this observer needs kExplained events. They are optional because the plugin spends time
  // on formatting its reasons.
  virtual bool WantsReasons() const { return false; }

  // Whether this observer needs a kLent event for each remaining waiter when a lock passes to a new
  // holder. With thousands of waiters, those events take most of a run's time.
  virtual bool WantsEveryLoan() const { return true; }

  // Called when time is about to pass without any event, but only if WantsPauses returns true.
  virtual void OnPause(Time /*from*/, Time /*until*/, Inspector& /*inspector*/) {}
  virtual bool WantsPauses() const { return false; }

  // Receives a line of the plugin's log. A plugin need not write any unless WantsLog returns true.
  virtual void OnLog(Time /*time*/, Cpu /*cpu*/, std::string_view /*line*/) {}
  virtual bool WantsLog() const { return false; }

  // Only the simulator reports the steps of a request's way.
  virtual void OnRequest(const RequestEvent& /*event*/) {}

  // Called for each response time that counts, once it is known, and so not in order of time.
  virtual void OnResponse(const Response& /*response*/) {}
};

// Describes an event in one readable line. `task` and `other` are the names of the event's tasks.
std::string Describe(const Event& event, std::string_view task, std::string_view other);

}  // namespace plugsched
