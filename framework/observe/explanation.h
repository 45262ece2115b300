// The result of `plugsched explain`: a task's waits, and what ran during them. Explainer makes it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// A task that ran while the explained task waited.
struct Rival {
  std::string name;
  Duration time{};
  int priority = 0;  // the PR that it had for most of that time
  int nice = 0;
  std::string reason;  // the plugin's main reason for it in that time; empty if there is none
  bool realtime = false;
  bool deadline = false;
  std::string weights;  // if the weights of cgroups decided between the two tasks, says which
};

// Throttled time, divided up by its reason, such as "/web used its 50 ms of this period".
struct Throttles {
  void Merge(const Throttles& other) {
    for (const auto& [reason, time] : other.by_reason) by_reason[reason] += time;
  }
  Duration total() const {
    Duration sum{};
    for (const auto& entry : by_reason) sum += entry.second;
    return sum;
  }

  std::map<std::string, Duration> by_reason;
};

// A wait for a mutex, divided up by what the mutex's holder was doing.
struct LockWait {
  std::string mutex;
  std::vector<std::string> holders;          // the first few, in the order in which they held it
  std::vector<std::string> further_holders;  // the holders of locks that `holders` waited for
  // How the holder at the end of that chain spent the time.
  Duration holder_ran{};
  Duration holder_waited{};
  Duration holder_slept{};
};

// The parts of a wait that only a recording has.
struct RecordedWait {
  Duration behind_dropped{};  // its CPU ran tasks that the replay drops
  Duration own_cpu_idle{};    // apart from throttling
  Duration unknown{};         // the events of its CPU are missing
};

// One wait for a CPU or a mutex, or the sum of several waits. A wait for a CPU lasts until the task
// runs, so it includes the cost of the switch.
struct Wait {
  std::string task;
  Time start{};
  Duration length{};
  int64_t count = 1;
  std::string after;  // its beginning: "start", "wake-up", "preemption", "throttling" or "lock"
  bool ended = true;  // false if the task blocked or exited, or the run ended, during the wait
  Cpu cpu = kNoCpu;   // the CPU on which the task is assumed to have waited
  int priority = 0;
  int nice = 0;
  // The tasks that ran on that CPU, longest first. For a mutex, they are the tasks that kept its
  // holder off the CPU.
  std::vector<Rival> rivals;
  int64_t rival_count = 0;  // including the rivals for which the list has no room
  Duration beside_idle{};   // the time for which a CPU that the task may use was idle
  Cpu idle_cpu = kNoCpu;    // the first such CPU
  std::optional<LockWait> lock;
  std::vector<std::string> reasons;  // the plugin's reasons for the waiting task
  Duration switching{};  // the part of `length` in which a CPU was switching to the task
  // The part of `length` in which the task, or the holder of the mutex, was throttled. No rival and
  // no idle CPU counts in that time.
  Throttles throttles;
  std::optional<RecordedWait> recorded;
};

// The totals of the task that waited most, and the longest waits of all the chosen tasks.
struct Explanation {
  std::string scheduler;
  std::string task;  // the chosen task that waited most
  Duration life{};
  Duration run{};
  Wait for_cpu{.count = 0};    // the sum of its waits for a CPU
  Wait for_locks{.count = 0};  // the sum of its waits for mutexes
  std::vector<Wait> worst;     // longest first
  Duration longest_wait{};     // for a CPU; this and the next are as in the task's TaskResult
  Duration unfinished_wait{};
};

}  // namespace plugsched
