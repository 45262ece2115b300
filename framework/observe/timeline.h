// A run over time, for drawing. Its size is bounded: the whole run is summarised in equal slots,
// and one stretch of it is exact.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

struct Timeline {
  struct CpuSlot {
    Duration busy{};
    TaskId task = TaskId::kNone;  // the one that ran most, if any had a majority
    Duration lead{};              // of that task, in the vote
  };
  struct TaskSlot {
    Duration run{};
    Duration wait{};
    int priority = 0;  // the last
  };
  struct TaskLane {
    std::vector<TaskSlot> slots;
    std::map<int, int64_t> latencies;  // see kLatencyStepsPerDoubling
  };

  // Step 0 is for no delay. Step N above that ends at 2 to the power N / kLatencyStepsPerDoubling
  // ns.
  static constexpr int kLatencyStepsPerDoubling = 4;

  // In place of a CPU, in a change.
  static constexpr int kWaiting = -1;
  static constexpr int kAway = -2;

  struct Change {
    Time time{};
    TaskId task = TaskId::kNone;
    int value = 0;
  };

  std::vector<std::string> names;  // by id
  Duration slot{};
  std::vector<std::vector<CpuSlot>> cpus;
  std::map<TaskId, TaskLane> tasks;  // of those that were followed
  std::vector<Duration> waiting;     // in each slot, summed over all tasks
  std::map<int, int64_t> latencies;  // of all tasks

  Time exact_from{};
  Time exact_until{};
  std::vector<Change> places;      // each task's at exact_from, and then every change
  std::vector<Change> priorities;  // the same, for the followed tasks
};

}  // namespace plugsched
