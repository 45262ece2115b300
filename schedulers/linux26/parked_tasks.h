// Remembers in which set each task belongs while a cgroup's quota keeps it away from the plugin.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "schedulers/linux26/run_queue.h"

namespace plugsched::linux26 {

// The core parks a throttled task when it is picked, so the sets are swapped until every such task
// has gone. If they all came back as active, the best priority would win in every period, and the
// other tasks would starve. So only the tasks that were due in the earliest round come back active.
class ParkedTasks {
 public:
  // The task is still in `queue`.
  void Add(Task& task, ps_cgroup_id cgroup, const RunQueue& queue) {
    task.parking = {cgroup, task.home, queue.RoundOf(task)};
    Batch& batch = batches_[{cgroup, task.home}];
    batch.earliest_round = std::min(batch.earliest_round, task.parking.round);
    ++batch.tasks;
  }

  // Returns the set to which a parked task goes back.
  Set Remove(Task& task) {
    const Parking parking = std::exchange(task.parking, {});
    const auto batch = batches_.find({parking.cgroup, parking.cpu});
    const Set set = parking.round > batch->second.earliest_round ? Set::kExpired : Set::kActive;
    if (--batch->second.tasks == 0) batches_.erase(batch);
    return set;
  }

 private:
  // The tasks that one cgroup's quota holds back on one CPU.
  struct Batch {
    int64_t earliest_round = INT64_MAX;
    int tasks = 0;
  };

  std::map<std::pair<ps_cgroup_id, Cpu>, Batch> batches_;
};

}  // namespace plugsched::linux26
