// Why a task waited.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// A task that ran while another waited.
struct Rival {
  std::string name;
  Duration time{};
  int priority = 0;  // the PR at which it spent most of that time
  int nice = 0;
  std::string reason;  // the plugin's usual word on it meanwhile; empty if it gave none
  bool realtime = false;
};

// A wait for a mutex, by what its holder was doing.
struct LockWait {
  std::string mutex;
  std::vector<std::string> holders;          // in turn; the first few
  std::vector<std::string> further_holders;  // of locks for which those waited
  // Of the last in that chain.
  Duration holder_ran{};
  Duration holder_waited{};
  Duration holder_slept{};
};

// One wait, or the sum of several.
struct Wait {
  std::string task;
  Time start{};
  Duration length{};
  int64_t count = 1;
  std::string after;  // what it follows: "start", "wake-up", "preemption" or "lock"
  bool ended = true;
  Cpu cpu = kNoCpu;  // where it is taken to have waited
  int priority = 0;
  int nice = 0;
  std::vector<Rival>
      rivals;  // on that CPU, most first; for a mutex, those that kept its holder off
  int64_t rival_count = 0;
  Duration beside_idle{};  // while a CPU that it may use was idle
  Cpu idle_cpu = kNoCpu;   // the first such
  std::optional<LockWait> lock;
  std::vector<std::string> reasons;  // the plugin's own
};

struct Explanation {
  std::string scheduler;
  std::string task;  // the one, of those asked about, that waited most
  Duration life{};
  Duration run{};
  Wait for_cpu{.count = 0};  // all its waits of each kind together
  Wait for_locks{.count = 0};
  std::vector<Wait> worst;  // of all those asked about, longest first
};

}  // namespace plugsched
