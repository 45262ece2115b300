// The load figures of a set of CPUs. Each scheduling domain keeps its own, so that placement and
// balancing need not visit every CPU. group_load.h says how they are kept up to date.
#pragma once

#include <algorithm>
#include <cstdint>

namespace plugsched::fair {

struct LoadSums {
  // Whether some CPU has two tasks, or a misfit.
  bool overload() const { return most_tasks > 1 || misfit_load != 0; }

  bool operator==(const LoadSums&) const = default;

  void Add(const LoadSums& other) {
    cpus += other.cpus;
    idle_cpus += other.idle_cpus;
    tasks += other.tasks;
    members += other.members;
    capacity += other.capacity;
    load += other.load;
    util += other.util;
    runnable += other.runnable;
    most_tasks = std::max(most_tasks, other.most_tasks);
    misfit_load = std::max(misfit_load, other.misfit_load);
  }

  int cpus = 0;
  int idle_cpus = 0;
  int tasks = 0;  // members and real-time tasks
  int members = 0;
  int64_t capacity = 0;
  int64_t load = 0;
  int64_t util = 0;
  int64_t runnable = 0;

  // These are the greatest figures of any one CPU.
  int most_tasks = 0;
  int64_t misfit_load = 0;
};

}  // namespace plugsched::fair
