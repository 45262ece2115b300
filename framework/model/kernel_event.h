// One event of a Linux scheduler trace, in the kernel's own terms.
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

inline constexpr Tid kIdleTid = 0;  // of every CPU
inline constexpr Tid kUnknownTid = -1;

// What a recording calls every task that is not the recorded command's.
inline constexpr const char* kOutsiderName = "other";

// The kernel's scale of priorities: 100 to 139 stand for nice, and lower ones for real time.
inline constexpr int kKernelNiceZero = 120;
inline constexpr int kKernelWeakestRealtime = 98;

struct TracedTask {
  Tid tid = kUnknownTid;
  std::string name;
  std::optional<int> priority;
};

struct KernelEvent {
  enum class Kind : uint8_t {
    kSwitch,   // from `task` to `second`
    kWaking,   // the wake-up of `task` begins, in its waker's context
    kWakeup,   // `task` is runnable, on `target`
    kNew,      // the same, for the first time
    kMigrate,  // `task` moves to `target`
    kFork,     // `task` makes `second`
    kExec,     // `task`, which was `second`, runs the program task.name
    kExit,     // `task` begins to end
    kOther,    // it shows only who was on the CPU
  };
  enum class Context : uint8_t { kUnknown, kTask, kSoftInterrupt, kHardInterrupt };
  enum class State : uint8_t { kUnknown, kRunnable, kAsleep, kUninterruptible, kDead };

  Kind kind = Kind::kOther;
  Context context = Context::kUnknown;
  State state = State::kUnknown;  // in which a switch leaves `task`
  Time time{};                    // by the trace's clock
  Cpu cpu = 0;
  Cpu target = kNoCpu;
  Tid current = kUnknownTid;  // who was on the CPU
  Tid process = kUnknownTid;  // its thread group
  TracedTask task;
  TracedTask second;
};

// In the order of KernelEvent::Kind.
inline constexpr std::array<std::string_view, 8> kKernelEventNames{
    "sched_switch",       "sched_waking",       "sched_wakeup",       "sched_wakeup_new",
    "sched_migrate_task", "sched_process_fork", "sched_process_exec", "sched_process_exit"};

// The numbers differ between kernels, but these readings hold for all.
constexpr KernelEvent::State StateOfBits(int64_t bits) {
  using State = KernelEvent::State;
  constexpr int kUninterruptibleBit = 2;
  constexpr int kDeadBits = 16 | 32 | 64;
  constexpr int kSleepBits = 255;
  constexpr int kPreemptedOrParked = 512;
  if ((bits & kDeadBits) != 0) return State::kDead;
  if ((bits & kUninterruptibleBit) != 0) return State::kUninterruptible;
  if (bits == kPreemptedOrParked) return State::kUnknown;
  return (bits & kSleepBits) != 0 ? State::kAsleep : State::kRunnable;
}

// What a trace says of the machine that it comes from.
struct TracedMachine {
  int cpus = 0;
  std::optional<int> hz;
  std::string kernel;        // its release
  std::vector<Cpu> allowed;  // to the recorded command; none if that is not known
};

}  // namespace plugsched
