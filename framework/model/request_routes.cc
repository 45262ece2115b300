#include "framework/model/request_routes.h"

namespace plugsched {

RequestRoutes::RequestRoutes(const Workload& workload)
    : first_pipe_(static_cast<int>(workload.tasks.size())),
      first_semaphore_(first_pipe_ + static_cast<int>(workload.pipes.size())),
      next_(first_semaphore_ + workload.semaphores.size()) {
  for (int task = 0; task < first_pipe_; ++task) {
    for (const Step& step : workload.tasks[task].steps) {
      switch (step.action) {
        case Action::kEndRequest: ends_.emplace(task, step.object); break;
        case Action::kFork: next_[task].push_back(step.object); break;
        case Action::kWrite: next_[task].push_back(PlaceOfPipe(step.object)); break;
        case Action::kRead: next_[PlaceOfPipe(step.object)].push_back(task); break;
        case Action::kPost: next_[task].push_back(PlaceOfSemaphore(step.object)); break;
        case Action::kTake:
          if (CarriesRequests(workload.semaphores[step.object]))
            next_[PlaceOfSemaphore(step.object)].push_back(task);
          break;
        default: break;
      }
    }
  }
}

bool RequestRoutes::LeadsToEnd(int sender, int place, int request) {
  const auto [answer, is_new] = known_.try_emplace({sender, place, request}, false);
  if (!is_new) return answer->second;
  absl::flat_hash_set<int> seen{place};
  for (std::vector<int> pending{place}; !pending.empty() && !answer->second;) {
    const int here = pending.back();
    pending.pop_back();
    answer->second = Ends(here, request);
    // A task that forks its own kind sends the request to another task, so that is not a cycle.
    if (here == sender && here != place) continue;
    for (const int next : next_[here]) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return answer->second;
}

}  // namespace plugsched
