// How faithfully a workload made from a kernel trace reproduces that trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

// The two totals by which a replay is compared with its recording.
struct Timing {
  Duration elapsed{};  // from the first start to the last end
  Duration wait{};     // runnable but not running, summed over the tasks
};

// Something that the importer repaired, guessed or left out.
struct Caveat {
  std::string kind;
  int64_t count = 0;
  std::string message;
  bool damage = false;  // the cause is damage to the trace
};

// What one task got from the scheduler, in the recording or in the replay.
struct TaskFigures {
  Duration run{};
  Duration wait{};
  double share = 0;  // of one CPU, from 0 to 1
  Duration latency_p99{};
};

// A busy task, by which a replay is compared with its recording.
struct TaskFidelity {
  std::string name;
  TaskFigures recorded;
  TaskFigures replayed;
};

// The recorded and the replayed timings of a trace, and the reasons why they may differ.
struct Fidelity {
  std::string scheduler;  // the plugin that models the scheduler of the traced kernel
  int hz = 0;
  std::vector<std::string> tasks;  // the tasks that the timings cover; empty means all
  Timing recorded;
  std::optional<Timing> replayed;  // under `scheduler`, on a model of the traced machine
  std::vector<Caveat> caveats;

  std::vector<TaskFidelity> busy_tasks;
  // The reasons to distrust a verdict that rests on this replay, the strongest first. Each message
  // is a short clause that can follow "because".
  std::vector<Caveat> doubts;
};

}  // namespace plugsched
