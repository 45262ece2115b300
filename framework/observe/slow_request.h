// The result of `plugsched explain` for requests: where the time of a slow request went.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/observe/explanation.h"

namespace plugsched {

// The four ways in which a request spends its time.
struct TimeSpent {
  Duration total() const { return queued + waiting + running + blocked; }

  Duration queued{};   // in a pipe or a semaphore, before a task was free to take it
  Duration waiting{};  // its task waited for a CPU, or a CPU was switching to the task
  Duration running{};
  Duration blocked{};
};

// A request's stay in one task, together with its time in the queue before that task.
struct RequestLeg {
  std::string task;   // empty if the request was still in the queue at the end of the run
  std::string queue;  // empty if the request began in the task, or came by a fork or a join
  Time from{};        // the stay, without the time in the queue
  Time until{};
  TimeSpent spent;
  std::map<std::string, Duration> blocked_on;  // by the kind of sleep, such as "disk"
  Throttles throttles;               // the part of spent.waiting in which the task was throttled
  Throttles throttles_while_queued;  // the part of spent.queued in which it was
};

// One request. Its legs are its critical path, so their times add up to `length`.
struct SlowRequest {
  std::string name;
  int64_t number = 0;
  Time start{};
  Duration length{};
  bool finished = true;
  std::vector<RequestLeg> legs;
  TimeSpent spent;
  std::vector<Rival> rivals;         // what ran while its tasks waited for a CPU, longest first
  std::optional<Wait> longest_wait;  // of its tasks, for a CPU or a mutex
  Throttles throttles;               // these two are the sums over the legs
  Throttles throttles_while_queued;
};

}  // namespace plugsched
