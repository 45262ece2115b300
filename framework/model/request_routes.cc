#include "framework/model/request_routes.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace plugsched {
namespace {

// Gives the step's object, unless its index may choose a different one each time.
std::optional<int> FixedObjectOf(const Step& step, const Workload& workload) {
  if (step.index == kNoObject) return step.object;
  const ObjectIndex& index = workload.indexes[step.index];
  if (index.terms.size() > 1 || index.terms.front().kind != ObjectIndex::Term::Kind::kNumber)
    return std::nullopt;
  return index.first + static_cast<int>(index.terms.front().number);
}

Step WriteOf(const Arrivals& arrivals) {
  return {.action = Action::kWrite, .object = arrivals.pipe, .index = arrivals.index};
}

std::vector<bool> ReachedFrom(std::vector<int> pending, const std::vector<std::vector<int>>& next) {
  std::vector<bool> reached(next.size());
  while (!pending.empty()) {
    const int place = pending.back();
    pending.pop_back();
    if (reached[place]) continue;
    reached[place] = true;
    pending.insert(pending.end(), next[place].begin(), next[place].end());
  }
  return reached;
}

}  // namespace

RequestRoutes::RequestRoutes(const Workload& workload)
    : workload_(workload),
      task_count_(static_cast<int>(workload.tasks.size())),
      queue_count_(static_cast<int>(workload.pipes.size() + workload.semaphores.size())),
      next_(task_count_ + 3 * queue_count_) {
  for (int task = 0; task < task_count_; ++task) {
    for (const Step& step : workload.tasks[task].steps) {
      switch (step.action) {
        case Action::kEndRequest: ends_.emplace(task, step.object); break;
        case Action::kFork: next_[task].push_back(step.object); break;
        case Action::kWrite:
        case Action::kPost: next_[task].push_back(DestinationOf(step)); break;
        case Action::kRead: AddReader(task, step); break;
        case Action::kTake:
          if (CarriesRequests(workload.semaphores[step.object])) AddReader(task, step);
          break;
        default: break;
      }
    }
  }
}

void RequestRoutes::AddReader(int task, const Step& step) {
  const int first = QueueOf(step);
  if (const std::optional<int> object = FixedObjectOf(step, workload_)) {
    const int place = PlaceOfQueue(first + *object - step.object);
    next_[place].insert(next_[place].end(), {task, ExitOf(first)});
    next_[EntranceOf(first)].push_back(place);
    return;
  }
  next_[ExitOf(first)].push_back(task);
  next_[EntranceOf(first)].push_back(ExitOf(first));
  // Tasks of one kind that read and write one array are a chain, which can carry a request
  // anywhere.
  const auto writes_to_array = [&](const Step& other) {
    return (other.action == Action::kWrite || other.action == Action::kPost) &&
           QueueOf(other) == first;
  };
  if (std::ranges::any_of(workload_.tasks[task].steps, writes_to_array))
    next_[ExitOf(first)].push_back(EntranceOf(first));
}

int RequestRoutes::QueueOf(const Step& step) const {
  const bool is_pipe = step.action == Action::kWrite || step.action == Action::kRead;
  return step.object + (is_pipe ? 0 : static_cast<int>(workload_.pipes.size()));
}

// Before a write is performed, it is taken to reach the whole of its array.
int RequestRoutes::DestinationOf(const Step& step) const {
  return step.index == kNoObject ? PlaceOfQueue(QueueOf(step)) : EntranceOf(QueueOf(step));
}

// The objects that no step reads by a fixed index are all alike, and so share one place.
int RequestRoutes::PlaceOf(const Step& step) const {
  const int place = PlaceOfQueue(QueueOf(step));
  return next_[place].empty() ? ExitOf(QueueOf(step) - step.object + workload_.FirstObjectOf(step))
                              : place;
}

RequestRoutes::Trail RequestRoutes::Visit(Trail trail, int task) {
  const auto [entry, is_new] = visits_.try_emplace({trail, task}, trail);
  if (!is_new || std::ranges::count(trails_[static_cast<size_t>(trail)], task) == 2)
    return entry->second;
  trails_.push_back(trails_[static_cast<size_t>(trail)]);
  trails_.back().push_back(task);
  return entry->second = static_cast<Trail>(trails_.size() - 1);
}

bool RequestRoutes::LeadsToEnd(Trail trail, int place, int request) {
  const auto [answer, is_new] = known_.try_emplace({trail, place, request}, false);
  if (!is_new) return answer->second;
  absl::flat_hash_set<int> seen{place};
  for (std::vector<int> pending{place}; !pending.empty() && !answer->second;) {
    const int here = pending.back();
    pending.pop_back();
    // The search may start in the task that holds the copy, or in a new child of any kind.
    const auto visits =
        here == place ? 0 : std::ranges::count(trails_[static_cast<size_t>(trail)], here);
    answer->second = visits < 2 && Ends(here, request);
    if (visits > 0) continue;
    for (const int next : next_[here]) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return answer->second;
}

bool RequestRoutes::LeadsToEnd(const Arrivals& arrivals) {
  return LeadsToEnd(Trail::kEmpty, DestinationOf(WriteOf(arrivals)), arrivals.request);
}

std::vector<bool> RequestRoutes::TasksServing(int request) const {
  std::vector<int> beginnings;
  std::vector<int> ends;
  for (const Arrivals& arrivals : workload_.arrivals) {
    if (arrivals.request == request) beginnings.push_back(DestinationOf(WriteOf(arrivals)));
  }
  for (int task = 0; task < task_count_; ++task) {
    for (const Step& step : workload_.tasks[task].steps) {
      if (MarksRequest(step) && step.object == request)
        (step.action == Action::kBeginRequest ? beginnings : ends).push_back(task);
    }
  }
  std::vector<std::vector<int>> previous(next_.size());
  for (int place = 0; place < std::ssize(next_); ++place) {
    for (const int next : next_[place]) previous[next].push_back(place);
  }
  const std::vector<bool> after_beginning = ReachedFrom(beginnings, next_);
  std::vector<bool> serving = ReachedFrom(ends, previous);
  serving.resize(task_count_);
  for (int task = 0; task < task_count_; ++task)
    serving[task] = serving[task] && after_beginning[task];
  return serving;
}

}  // namespace plugsched
