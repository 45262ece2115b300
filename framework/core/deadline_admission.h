// Admission control for deadline tasks: how much bandwidth they have reserved, and whether it fits.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "absl/status/status.h"
#include "framework/core/cpu_table.h"
#include "framework/model/cgroup.h"

namespace plugsched {

// Only a run with a real-time limit has admission control.
class DeadlineAdmission {
 public:
  DeadlineAdmission(Bandwidth limit, const CpuTable& cpus);

  // The task has got the deadline policy, or is about to lose it. `keeps_deadline_policy` means
  // that it only gets another reservation.
  void Reserve(const Task& task);
  void Free(Task& task, Time now, bool keeps_deadline_policy);

  // Returns why Linux would have refused the task, whose bandwidth is already reserved.
  absl::Status Check(const Task& task, Time now, bool has_fair_server);

 private:
  Bandwidth limit_;
  int cpu_count_;
  int64_t total_capacity_ = 0;
  int64_t reserved_ = 0;  // as from BandwidthOf; it includes being_freed_
  // The parts of the tasks that have left the class, by when each part becomes free.
  std::map<std::pair<Time, TaskId>, int64_t> being_freed_;
};

}  // namespace plugsched
