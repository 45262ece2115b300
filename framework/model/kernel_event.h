// The events of a Linux scheduler trace, in the kernel's own terms. The trace readers and the live
// recorder both produce them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

using Tid = int32_t;

inline constexpr Tid kIdleTid = 0;  // the idle task of every CPU has this id
inline constexpr Tid kUnknownTid = -1;

// A recording gives this name to every task that does not belong to the recorded command.
inline constexpr const char* kOutsiderName = "other";

// On the kernel's scale, priorities 100 to 139 are the nice values, and lower numbers are
// real-time.
inline constexpr int kKernelNiceZero = 120;
inline constexpr int kKernelWeakestRealtime = 98;

// A task as one event describes it.
struct TracedTask {
  Tid tid = kUnknownTid;
  std::string name;
  std::optional<int> priority;
};

// What a trace says about the system call in which a task slept.
struct WaitOutcome {
  enum class Call : uint8_t {
    kUnknown,
    kSleep,  // nanosleep or another call that waits for nothing but the clock
    kWait,   // poll, futex, read or another call that waits for an event, perhaps with a timeout
  };

  Call call = Call::kUnknown;
  std::string name;  // of the call, as in "epoll_wait"; empty if it is not known
  bool timed_out = false;
  std::optional<Duration> timeout;  // the longest that the sleep could have lasted
};

// One hit of a tracepoint.
struct KernelEvent {
  enum class Kind : uint8_t {
    kSwitch,   // from `task` to `second`
    kWaking,   // the wake-up of `task` begins, in its waker's context
    kWakeup,   // `task` is runnable, on `target`
    kNew,      // `task` is runnable for the first time, on `target`
    kMigrate,  // `task` moves to `target`
    kFork,     // `task` creates `second`
    kExec,     // `task`, which was `second` before the exec, runs the program task.name
    kExit,     // `task` starts to exit
    kOther,    // any other event, which shows only which task was on the CPU
    kReturn,   // `current` returns from the system call in which it last slept; see `wait`
    kYield,    // `current` calls sched_yield
    kKill,     // `current` sends `task` a signal that is meant to end it, such as SIGTERM
  };
  enum class Context : uint8_t { kUnknown, kTask, kSoftInterrupt, kHardInterrupt };
  enum class State : uint8_t { kUnknown, kRunnable, kAsleep, kUninterruptible, kDead };

  Kind kind = Kind::kOther;
  Context context = Context::kUnknown;
  State state = State::kUnknown;  // the state of `task` after a switch
  Time time{};                    // by the trace's clock
  Cpu cpu = 0;
  Cpu target = kNoCpu;
  Tid current = kUnknownTid;  // the task that was on the CPU
  Tid process = kUnknownTid;  // the thread group of `current`
  TracedTask task;
  TracedTask second;
  WaitOutcome wait;
};

// The names of the tracepoints, in the order of KernelEvent::Kind.
inline constexpr std::array<std::string_view, 8> kKernelEventNames{
    "sched_switch",       "sched_waking",       "sched_wakeup",       "sched_wakeup_new",
    "sched_migrate_task", "sched_process_fork", "sched_process_exec", "sched_process_exit"};

// Decodes the prev_state field of sched_switch. Its bits differ between kernel versions, but these
// rules hold for every version.
constexpr KernelEvent::State StateOfBits(int64_t bits) {
  using enum KernelEvent::State;
  constexpr int kUninterruptibleBit = 2;
  constexpr int kDeadBits = 16 | 32 | 64;
  constexpr int kSleepBits = 255;
  constexpr int kPreemptedOrParked = 512;
  if ((bits & kDeadBits) != 0) return kDead;
  if ((bits & kUninterruptibleBit) != 0) return kUninterruptible;
  if (bits == kPreemptedOrParked) return kUnknown;
  return (bits & kSleepBits) != 0 ? kAsleep : kRunnable;
}

// Decodes common_flags, which every ftrace event has.
constexpr KernelEvent::Context ContextOfFlags(uint64_t flags) {
  using enum KernelEvent::Context;
  constexpr uint64_t kHardInterruptOrNmi = 0x08 | 0x40;
  constexpr uint64_t kSoftInterruptBit = 0x10;
  if ((flags & kHardInterruptOrNmi) != 0) return kHardInterrupt;
  return (flags & kSoftInterruptBit) != 0 ? kSoftInterrupt : kTask;
}

// What a trace says about the machine on which it was recorded.
struct TracedMachine {
  int cpus = 0;
  std::optional<int> hz;
  std::string kernel;        // the kernel's release
  std::vector<Cpu> allowed;  // the CPUs that the recorded command could use; empty if unknown
};

}  // namespace plugsched
