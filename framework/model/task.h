// The basic types that describe a task: its id, its policy and the CPUs that it may use.
#pragma once

#include <cstdint>
#include <string_view>

#include "framework/model/time.h"
#include "plugsched/abi.h"
#include "plugsched/sdk/cpu_set.h"

namespace plugsched {

using sdk::Cpu;
using sdk::CpuSet;
using sdk::CpuSpan;
using sdk::kNoCpu;

// Tasks are numbered from 0, in order of creation.
enum class TaskId : int32_t { kNone = PS_NO_TASK };

constexpr int32_t IndexOf(TaskId task) { return static_cast<int32_t>(task); }

inline constexpr int kStrongestNice = -20;
inline constexpr int kWeakestNice = 20;
inline constexpr int kTopRealtimePriority = 99;

// What a deadline task reserves: `runtime` of CPU time, within `deadline` of the start of each
// period.
struct Reservation {
  Duration runtime{};
  Duration deadline{};
  Duration period{};

  bool operator==(const Reservation&) const = default;
};

// A task's scheduling policy, as sched_setscheduler sets it.
struct Policy {
  ps_policy kind = PS_POLICY_NORMAL;
  int realtime_priority = 0;  // 1 to 99 for FIFO and round robin, else 0; higher runs first
  Reservation reservation{};  // only under the deadline policy

  bool realtime() const { return kind == PS_POLICY_FIFO || kind == PS_POLICY_ROUND_ROBIN; }
  bool deadline() const { return kind == PS_POLICY_DEADLINE; }
  // Such a task runs before any task of the plugin's, and nice and cgroups do not affect its time.
  bool ahead_of_plugin() const { return realtime() || deadline(); }
  bool operator==(const Policy&) const = default;
};

constexpr std::string_view PolicyName(ps_policy policy) {
  switch (policy) {
    case PS_POLICY_NORMAL: return "normal";
    case PS_POLICY_BATCH: return "batch";
    case PS_POLICY_IDLE: return "idle";
    case PS_POLICY_FIFO: return "fifo";
    case PS_POLICY_ROUND_ROBIN: return "rr";
    case PS_POLICY_DEADLINE: return "deadline";
  }
  return "other";
}

}  // namespace plugsched
