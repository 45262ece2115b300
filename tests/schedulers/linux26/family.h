// The plugins, machines and set-up that the tests of the shared multiprocessor code use.
#pragma once

#include <array>
#include <string>

#include "tests/schedulers/linux26/stories.h"

namespace plugsched {

inline constexpr std::array kFamily{"ingosched", "nicksched", "staircase", "spa_no_frills",
                                    "spa_ws",    "spa_svr",   "zaphod"};

inline const DriverOptions kTwoCpus{.machine = {.cpus = 2}};
inline const DriverOptions kTwoSmtCores{.machine = {.cpus = 4, .cpus_per_core = 2}};
inline const Machine kOneSmtCore{.cpus = 2, .cpus_per_core = 2};

// A task that starts on one CPU and is then free to move.
inline TaskId CreateOn(Driver& driver, const std::string& name, Cpu cpu, TaskOptions options = {}) {
  options.cpus = {cpu};
  const TaskId task = driver.Create(name, options);
  driver.core().SetAffinity(task, CpuSet::All(driver.core().task(task).view.allowed.cpu_count));
  return task;
}

}  // namespace plugsched
