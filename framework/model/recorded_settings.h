// What `plugsched record` learns besides the kernel's events. It travels in the trace's comments.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/cgroup.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

// A thread's scheduling settings, apart from its nice value, which the events show.
struct TaskSettings {
  Policy policy;
  std::vector<Cpu> cpus;  // by the kernel's numbers, within the thread's cpuset
  std::string cgroup;     // the cgroup or autogroup that schedules it; empty if it is not known

  bool operator==(const TaskSettings&) const = default;
};

// Says that a thread has some settings from a certain moment.
struct SettingsNote {
  Tid tid = kUnknownTid;
  Time time{};     // by the trace's clock
  Duration run{};  // the CPU time that the thread had used in the recording by then
  TaskSettings settings;
};

// The facts that hold for a whole recording.
struct RecordingFacts {
  bool all_tasks = false;            // every task has its real name
  std::vector<std::string> missing;  // some of "calls", "timeouts", "signals" and "cgroups"
  std::optional<Bandwidth> realtime_limit;
  std::vector<CgroupSpec> cgroups;  // the groups of the recorded tasks, and their ancestors
  int64_t changed_cgroups = 0;      // how many of them had other settings by the end
  int64_t brief_switches = 0;       // those recorded without a stack, since their CPU was very busy
};

}  // namespace plugsched
