// Works out where a request must travel in order to reach a step that ends it. A request goes
// nowhere else, so a line that a worker sends to a logger does not keep the request open.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "framework/model/workload.h"

namespace plugsched {

// A graph of the places where a request can be: kinds of task, pipes and semaphores. An array of
// objects is one place, which is that of its first object.
class RequestRoutes {
 public:
  static constexpr int kOutside = -1;  // the sender of an arrival

  explicit RequestRoutes(const Workload& workload);

  // A kind of task's place is its index in the workload.
  int PlaceOfPipe(int pipe) const { return first_pipe_ + pipe; }
  int PlaceOfSemaphore(int semaphore) const { return first_semaphore_ + semaphore; }
  int place_count() const { return static_cast<int>(next_.size()); }

  // A semaphore that starts above 0 counts resources, not work, and so carries no requests.
  static bool CarriesRequests(const Semaphore& semaphore) { return semaphore.initial == 0; }

  bool Ends(int task, int request) const { return ends_.contains({task, request}); }

  // Whether a request that `sender` sends to `place` can be ended. A way that passes through the
  // sender again does not count, or a request could go round such a cycle for ever.
  bool LeadsToEnd(int sender, int place, int request);

 private:
  int first_pipe_;
  int first_semaphore_;
  std::vector<std::vector<int>> next_;  // for each place, the places to which it sends
  absl::flat_hash_set<std::pair<int, int>> ends_;
  absl::flat_hash_map<std::tuple<int, int, int>, bool> known_;
};

}  // namespace plugsched
