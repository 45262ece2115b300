// The interface through which the supervisor observes and controls real threads. CPUs are numbered
// from 0 within the run, and all times come from MonotonicNow.
#pragma once

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/model/control.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

inline Time MonotonicNow() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Sleeps until a descriptor in `others` or in `own` is readable, but not past the time `until`.
// Sets `revents` only in `others`.
void PollUntil(Time until, std::span<pollfd> others, std::span<const pollfd> own);

// The name and the scheduling settings that a thread has chosen for itself.
struct ThreadProperties {
  std::string name;
  int nice = 0;
  Policy policy;
  std::optional<CpuSet> allowed;

  bool operator==(const ThreadProperties&) const = default;
};

// Something that a thread did. A driver reports each thread's events in a consistent order: the
// thread is created runnable, then blocks and wakes alternately, and finally exits.
struct ThreadEvent {
  enum class Kind : uint8_t { kCreated, kWoken, kBlocked, kExec, kChanged, kExited };

  Kind kind = Kind::kCreated;
  Time time{};
  Tid thread = kUnknownTid;
  Tid other = kUnknownTid;  // the thread's parent, its waker, or the thread that its exit wakes
  bool is_process = false;
  bool uninterruptible = false;
  ThreadProperties properties;  // for kCreated and kChanged
  Duration cpu_time{};          // for kExited
  bool waker_exits = false;     // for kWoken, if the waker's exit is reported afterwards
};

// Reports what the controlled threads do, and makes each CPU run the thread that the supervisor
// assigns to it. LadderDriver does this on a stock kernel, and a SystemDriver through sched_ext.
class LiveDriver {
 public:
  virtual ~LiveDriver() = default;

  // Sleeps until a thread does something or a descriptor in `others` is readable, but not past the
  // time `until`. Fills `events` in order of time, and returns the time up to which they are
  // complete.
  virtual Time Await(Time until, std::span<pollfd> others, std::vector<ThreadEvent>& events) = 0;

  // Records that `cpu` should run `thread`, or nothing if that is kUnknownTid. `cause` is the time
  // of the event that led to this decision.
  virtual void Assign(Cpu cpu, Tid thread, Time cause) = 0;

  // Applies the latest assignment of each CPU.
  virtual void Commit() = 0;

  // How long the thread has really run, or kNever if the driver does not measure that.
  virtual Duration CpuTimeOf(Tid thread) const = 0;

  // How closely the CPUs have followed the assignments.
  virtual Control Measures() const = 0;
};

}  // namespace plugsched
