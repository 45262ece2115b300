// Finds where work piles up faster than tasks do it: in a semaphore, in a pipe, or as forked tasks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/core/backlog_watch.h"
#include "framework/sim/sync.h"

namespace plugsched {

class QueueBacklogs {
 public:
  QueueBacklogs(const Workload& workload, const Sync& sync, const Population& population);

  // Call Sample when the number of instants in the run reaches next_due().
  int64_t next_due() const { return queues_.empty() ? INT64_MAX : watch_.next_due(); }
  void Sample(Time now);

  // The finding describes the longest growing queue, and lists the tasks that take from any.
  std::optional<Finding> Finish(const Core& core) const;

 private:
  struct Queue {
    Action action;  // kTake, kRead or kFork
    int object;
    int first_of_array;
  };

  static std::vector<Queue> QueuesOf(const Workload& workload);
  int64_t LengthOf(const Queue& queue) const;
  std::string NameOf(const Queue& queue) const;

  const Workload& workload_;
  const Sync& sync_;
  const Population& population_;
  std::vector<Queue> queues_;
  BacklogWatch watch_{queues_.size()};
};

}  // namespace plugsched
