// What a run comes to. Two identities hold exactly:
//
//   for each task     run + wait + sleep = its lifetime
//   for the machine   the tasks' run + overhead + idle = CPUs x elapsed
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/control.h"
#include "framework/model/fidelity.h"
#include "framework/model/latency.h"
#include "framework/model/setting.h"
#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Of every JSON document that the program writes. Keys may be added within a version.
inline constexpr int kFormatVersion = 1;

struct TaskResult {
  std::string name;
  int group = 0;  // index in RunResult::groups
  int nice = 0;
  Policy policy;
  int priority = 0;                   // the last PR
  std::optional<int> usage_estimate;  // the scheduler's own, at the end, in millionths of a CPU
  Time start{};
  std::optional<Time> end;
  Duration run{};
  Duration wait{};
  Duration sleep{};
  Duration longest_wait{};
  int64_t dispatches = 0;
  int64_t migrations = 0;
  int64_t loops = 0;
  int64_t periods = 0;  // of its periodic timers, the missed ones included
  int64_t missed_periods = 0;
  LatencySummary wake_latency;
};

// Like tasks: in a workload, those made from one [[task]] or given one group.
struct GroupResult {
  std::string name;
  LatencySummary wake_latency;
};

// Something about a run that its user would want to be told.
struct Finding {
  std::string kind;
  Time time{};
  std::vector<std::string> tasks;
  std::string message;
};

// A plugin that took over in mid-run.
struct Handover {
  Time time{};
  std::string scheduler;
  std::vector<Tunable> tunables;
};

// The machine at one moment, as top would show it.
struct Snapshot {
  struct Task {
    std::string name;
    std::string state;  // "running", "waiting", "asleep", or "ended" in the interval
    Cpu cpu = 0;
    int priority = 0;
    int nice = 0;
    Duration run{};
    Duration recent_run{};  // in the interval
    std::optional<int> usage_estimate;
  };

  Time time{};
  Duration interval{};  // since the last
  int running = 0;
  int waiting = 0;
  int sleeping = 0;
  Duration busy{};
  std::vector<Task> tasks;  // the busiest first
};

struct RunResult {
  std::string host;
  std::string workload;
  std::string variant;
  std::string scheduler;
  std::vector<Tunable> tunables;  // both as at the start
  std::vector<Handover> handovers;
  uint64_t seed = 0;
  int hz = 0;
  int cpus = 0;

  bool cut_short = false;  // by a deadlock or a stall
  Duration elapsed{};
  Duration idle{};
  Duration overhead{};
  int64_t switches = 0;
  int64_t migrations = 0;
  LatencySummary wake_latency;

  std::vector<TaskResult> tasks;
  std::vector<GroupResult> groups;
  std::vector<Finding> findings;
  std::vector<std::string> warnings;
  std::vector<Snapshot> snapshots;   // if they were asked for
  std::optional<Fidelity> fidelity;  // of a trace's replay
  std::optional<Control> control;    // of a live run

  std::string WorkloadName() const {
    return variant.empty() ? workload : workload + " with " + variant;
  }
};

}  // namespace plugsched
