// What the stories of placement and of balancing share. Each story is told under both plugins,
// unless it names one.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "schedulers/fair/run_queue.h"
#include "tests/support/driver.h"
#include "tests/support/simulate.h"

namespace plugsched {

inline std::string EachPlugin() {
  std::string name;
  SUBCASE("cfs") { name = "cfs"; }
  SUBCASE("eevdf") { name = "eevdf"; }
  return name;
}

inline const Machine kSmt{.cpus = 8, .cpus_per_core = 2};
inline const Machine kTwoCaches{.cpus = 4, .cpus_per_cache = 2};
inline const Machine kTwoNodes{.cpus = 8, .cpus_per_node = 4};
inline const Machine kSmallThenBig{.cpus = 4, .speeds = {400'000, 400'000, kUnitSpeed, kUnitSpeed}};
inline constexpr Policy kRealtime{PS_POLICY_FIFO, 1};

// The CPU on whose queue a task is.
inline Cpu HomeOf(Driver& driver, TaskId task) {
  driver.Settle();
  return driver.StateOf<fair::Task>(task).home->cpu();
}

// A hog that starts on one CPU, but is free to move.
inline TaskId HogOn(Driver& driver, Cpu cpu, const std::string& name = "hog") {
  const TaskId task = driver.Create(name, {.cpus = {cpu}});
  driver.Settle();
  driver.core().SetAffinity(task,
                            CpuSet::All(driver.StateOf<fair::Task>(task).raw().allowed.cpu_count));
  return task;
}

inline TaskId SleeperOn(Driver& driver, Cpu cpu, ps_sleep_kind kind = PS_SLEEP_TIMER) {
  const TaskId task = HogOn(driver, cpu, "sleeper");
  driver.Block(task, kind);
  return task;
}

inline std::vector<TaskId> Hogs(Driver& driver, int count, const std::vector<Cpu>& cpus = {}) {
  std::vector<TaskId> hogs(count);
  for (TaskId& hog : hogs) hog = driver.Create("hog", {.cpus = cpus});
  return hogs;
}

// How many cores, caches or nodes of `size` CPUs the tasks are spread over.
inline size_t Spread(Driver& driver, const std::vector<TaskId>& tasks, int size) {
  std::set<int> used;
  for (const TaskId task : tasks) used.insert(HomeOf(driver, task) / size);
  return used.size();
}

inline double IdlePercent(const RunResult& result) {
  return 100 * Seconds(result.idle) / Seconds(result.elapsed) / result.cpus;
}

}  // namespace plugsched
