// Works out where a request must travel in order to reach a step that ends it. A request goes
// nowhere else, so a line for a logger or a credit for a producer does not keep the request open.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "framework/model/workload.h"

namespace plugsched {

// A graph of the places where a request can be: kinds of task, pipes and semaphores. A kind of
// task's place is its index in the workload.
class RequestRoutes {
 public:
  // The kinds of task through which a copy of a request has come. A copy may return to one of them
  // only once, and only to be ended there, as a reply is. So no copy goes round a cycle for ever.
  enum class Trail : uint32_t { kEmpty };

  explicit RequestRoutes(const Workload& workload);

  // A semaphore that starts above 0 counts resources, not work, and so carries no requests.
  static bool CarriesRequests(const Semaphore& semaphore) { return semaphore.initial == 0; }

  // Numbers the pipes and semaphores together. `step` must use one, and its index is ignored.
  int QueueOf(const Step& step) const;
  int queue_count() const { return queue_count_; }

  // The place of what `step` writes or posts, once its index has chosen an object.
  int PlaceOf(const Step& step) const;

  bool Ends(int task, int request) const { return ends_.contains({task, request}); }
  Trail Visit(Trail trail, int task);

  // Whether a copy with this trail can get from `place` to a step that ends it.
  bool LeadsToEnd(Trail trail, int place, int request);
  bool LeadsToEnd(const Arrivals& arrivals);

  // For each kind of task, whether it lies on some way from a beginning of the request to an end.
  std::vector<bool> TasksServing(int request) const;

 private:
  // Every queue has a place. An array also has two for steps whose index varies: what is written to
  // the first may go to any of its objects, and what is in any of them may be read from the second.
  int PlaceOfQueue(int queue) const { return task_count_ + queue; }
  int EntranceOf(int first_queue) const { return PlaceOfQueue(queue_count_ + first_queue); }
  int ExitOf(int first_queue) const { return PlaceOfQueue(2 * queue_count_ + first_queue); }
  int DestinationOf(const Step& step) const;
  void AddReader(int task, const Step& step);

  const Workload& workload_;
  int task_count_;
  int queue_count_;
  std::vector<std::vector<int>> next_;  // for each place, the places to which it sends
  absl::flat_hash_set<std::pair<int, int>> ends_;
  std::vector<std::vector<int>> trails_{1};  // each has a kind of task once for each visit
  absl::flat_hash_map<std::pair<Trail, int>, Trail> visits_;
  absl::flat_hash_map<std::tuple<Trail, int, int>, bool> known_;
};

}  // namespace plugsched
