// Finds out which plugin, with which settings, models the scheduler of the running kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/model/cgroup.h"
#include "framework/model/setting.h"
#include "framework/model/time.h"

namespace plugsched {

// What the running kernel says about its scheduler.
struct RunningKernel {
  std::string release;
  std::optional<int> hz;
  int online_cpus = 1;
  std::optional<Duration> slice;  // known from Linux 6.12, which also lets a task set its own
  std::vector<Setting> debugfs;   // the scheduler's lengths of time, if debugfs can be read
  std::string sched_ext;          // the name of the sched_ext scheduler, if one is active
  std::optional<Bandwidth> realtime_limit;  // from kernel.sched_rt_runtime_us and its period
};

RunningKernel DescribeRunningKernel();

// The plugin that is nearest to a kernel's scheduler.
struct KernelModel {
  std::string scheduler;
  int hz = 0;
  std::vector<Setting> tunables;         // without the plugin's name
  std::vector<std::string> assumptions;  // sentences on the settings, and on what may differ
  std::optional<Bandwidth> realtime_limit;
  std::string realtime_assumption;  // a sentence that matters only if there are real-time tasks
};

KernelModel ModelOf(const RunningKernel& kernel);

}  // namespace plugsched
