// The data from which the HTML report draws one run's timeline. TimelineRecorder makes it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// To bound its size, the whole run is summarised in slots of equal length, and only a few
// stretches of the run are also kept exactly. A task counts as waiting until the switch to it ends.
struct Timeline {
  // What one CPU did in one slot. `task` is found by a majority vote that is weighted by time.
  struct CpuSlot {
    Duration busy{};
    TaskId task = TaskId::kNone;  // the task that ran most, if any task had a majority
    Duration lead{};              // that task's lead in the vote
  };
  // What one task did in one slot.
  struct TaskSlot {
    Duration run{};
    Duration wait{};
    int priority = 0;      // the last PR at which it ran or waited in the slot
    Duration throttled{};  // a part of `wait`
  };
  struct TaskLane {
    std::vector<TaskSlot> slots;
    std::map<int, int64_t> latencies;  // the number of wake-ups in each latency step
    std::string throttle_reason;       // the last, if the task was ever throttled
  };

  // The value of a change of reason when there was no room for its text.
  static constexpr int kUnknownReason = -1;

  // Wake latencies are counted in logarithmic steps. Step 0 counts latencies of 0. Any other step N
  // ends at 2^(N / kLatencyStepsPerDoubling) ns.
  static constexpr int kLatencyStepsPerDoubling = 4;

  // A task's place is the number of its CPU, or one of these. kAway means blocked or exited.
  static constexpr int kWaiting = -1;
  static constexpr int kAway = -2;
  static constexpr int kThrottled = -3;

  // At `time`, the place, the priority or the reason of `task` became `value`.
  struct Change {
    Time time{};
    TaskId task = TaskId::kNone;
    int value = 0;
  };

  // A part of the run that is kept exactly. Each list gives the values at `from`, and then every
  // change.
  struct Stretch {
    Time from{};
    Time until = kNever;
    std::vector<Change> places;
    std::vector<Change> priorities;  // only of the followed tasks
    std::vector<Change> reasons;     // indexes in Timeline::reasons, for followed tasks that wait
  };

  std::vector<std::string> names;  // indexed by task id
  Duration slot{};                 // the length of each slot
  std::vector<std::vector<CpuSlot>> cpus;
  std::map<TaskId, TaskLane> tasks;  // only the tasks that were followed
  std::vector<Duration> waiting;     // for each slot, the unthrottled waiting time of all tasks
  std::map<int, int64_t> latencies;  // as in TaskLane, but for all tasks

  std::vector<Stretch> stretches;  // in order of time
  std::vector<std::string>
      reasons;  // what the plugin said of waiting tasks, or why one is throttled
};

}  // namespace plugsched
