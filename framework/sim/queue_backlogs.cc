#include "framework/sim/queue_backlogs.h"

#include <algorithm>
#include <map>
#include <utility>

namespace plugsched {

QueueBacklogs::QueueBacklogs(const Workload& workload, const Sync& sync)
    : workload_(workload), sync_(sync), queues_(QueuesOf(workload)) {}

// A small pipe soon holds its writers back, and a replay's semaphores only order its wake-ups.
std::vector<QueueBacklogs::Queue> QueueBacklogs::QueuesOf(const Workload& workload) {
  constexpr int64_t kLargePipe = 1000;
  if (workload.fidelity) return {};
  std::map<std::pair<Action, int>, int> sizes;
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      if (step.action == Action::kTake ||
          (step.action == Action::kRead && workload.pipes[step.object].capacity >= kLargePipe))
        sizes[{step.action, step.object}] =
            step.index == kNoObject ? 1 : workload.indexes[step.index].count;
    }
  }
  std::vector<Queue> queues;
  for (const auto& [array, size] : sizes) {
    for (int i = 0; i < size; ++i) queues.push_back({array.first, array.second + i, array.second});
  }
  return queues;
}

int64_t QueueBacklogs::LengthOf(const Queue& queue) const {
  if (queue.taken_by == Action::kRead) return sync_.ItemsIn(queue.object);
  return std::max<int64_t>(
      0, sync_.CountOf(queue.object) - workload_.semaphores[queue.object].initial);
}

void QueueBacklogs::Sample(Time now) {
  std::vector<int64_t> lengths;
  lengths.reserve(queues_.size());
  for (const Queue& queue : queues_) lengths.push_back(LengthOf(queue));
  watch_.Add(now, std::move(lengths));
}

std::optional<Finding> QueueBacklogs::Finish(const Population& population, const Core& core) const {
  std::map<std::pair<Action, int>, std::pair<BacklogWatch::Growth, const Queue*>> growing;
  for (size_t i = 0; i < queues_.size(); ++i) {
    const Queue& queue = queues_[i];
    const auto growth = watch_.GrowthOf(i, core.now(), LengthOf(queue));
    if (!growth) continue;
    auto& longest = growing[{queue.taken_by, queue.first_of_array}];
    if (growth->to > longest.first.to) longest = {*growth, &queue};
  }
  if (growing.empty()) return std::nullopt;

  // A queue whose takers have all ended is only a counter.
  Finding finding{"backlog"};
  int64_t longest = 0;
  for (const Actor* actor : population.Living()) {
    bool is_behind = false;
    for (const Step& step : actor->spec->steps) {
      const auto found = growing.find({step.action, step.object});
      if (found == growing.end()) continue;
      is_behind = true;
      const auto& [growth, queue] = found->second;
      if (growth.to <= longest) continue;
      longest = growth.to;
      finding.time = growth.since;
      finding.message =
          absl::StrCat(Printable(actor->spec->GroupName()), " cannot keep up: the queue in ",
                       step.action == Action::kRead
                           ? "pipe " + Quoted(workload_.pipes[queue->object].name)
                           : "semaphore " + Quoted(workload_.semaphores[queue->object].name),
                       " ", growth.Text(), ", and was still growing at the end");
    }
    if (is_behind) finding.tasks.push_back(core.NameOf(actor->id));
  }
  return finding.tasks.empty() ? std::nullopt : std::optional(finding);
}

}  // namespace plugsched
