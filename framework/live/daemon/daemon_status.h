// What the daemon reports in answer to `plugsched status`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/model/kernel_event.h"
#include "framework/model/setting.h"

namespace plugsched {

// One living thread's figures since the current instance of the plugin started.
struct ThreadStatistics {
  Tid thread = kUnknownTid;
  std::string name;
  int nice = 0;
  int priority = 0;
  Duration run{};
  Duration wait{};
  Duration sleep{};
  int64_t dispatches = 0;
  int64_t migrations = 0;
};

// A snapshot of the running daemon.
struct DaemonStatus {
  std::string scheduler;
  std::vector<Tunable> tunables;
  int cpus = 0;
  Duration elapsed{};                     // since the current instance of the plugin started
  int64_t rescues = 0;                    // see SystemDriver::rescues
  std::vector<ThreadStatistics> threads;  // the busiest threads, most CPU time first
};

}  // namespace plugsched
