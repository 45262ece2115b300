// What the supervisor needs of a way to steer real threads: to hear what they do, and to say which
// runs where. CPUs are numbered as in the run, and times are by MonotonicNow.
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

// Sleeps until one of either set is readable, or `until`. Only `others` are told which.
void PollUntil(Time until, std::span<pollfd> others, std::span<const pollfd> own);

// What a thread has chosen for itself.
struct ThreadProperties {
  std::string name;
  int nice = 0;
  Policy policy;
  std::optional<CpuSet> allowed;

  bool operator==(const ThreadProperties&) const = default;
};

// Each thread's events alternate as they should, from its creation, runnable, to its exit.
struct ThreadEvent {
  enum class Kind : uint8_t { kCreated, kWoken, kBlocked, kExec, kChanged, kExited };

  Kind kind = Kind::kCreated;
  Time time{};
  Tid thread = kUnknownTid;
  Tid other = kUnknownTid;  // its parent or waker
  bool is_process = false;
  bool uninterruptible = false;
  ThreadProperties properties;  // at its creation, or after a change
  Duration cpu_time{};          // at its exit
};

class LiveDriver {
 public:
  virtual ~LiveDriver() = default;

  // Sleeps until a thread does something, one of `others` is readable, or `until`. Returns a time
  // up to which all events have now been appended, in order.
  virtual Time Await(Time until, std::span<pollfd> others, std::vector<ThreadEvent>& events) = 0;

  // Notes that the CPU is to run this thread, or kUnknownTid for none, because of what happened at
  // `cause`. Commit carries out the last word on each CPU.
  virtual void Assign(Cpu cpu, Tid thread, Time cause) = 0;
  virtual void Commit() = 0;

  virtual Duration CpuTimeOf(Tid thread) const = 0;
  virtual Control Measures() const = 0;
};

}  // namespace plugsched
