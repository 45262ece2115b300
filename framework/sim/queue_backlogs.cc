#include "framework/sim/queue_backlogs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "framework/sim/preflight.h"

namespace plugsched {

QueueBacklogs::QueueBacklogs(const Workload& workload, const Sync& sync,
                             const Population& population)
    : workload_(workload), sync_(sync), population_(population), queues_(QueuesOf(workload)) {}

// A small pipe soon holds its writers back, and a replay's semaphores only order its wake-ups.
std::vector<QueueBacklogs::Queue> QueueBacklogs::QueuesOf(const Workload& workload) {
  constexpr int64_t kLargePipe = 1000;
  if (workload.fidelity) return {};
  const std::vector<bool> endless = EndlessTasks(workload);
  std::map<std::pair<Action, int>, int> sizes;
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      const bool forks_job = step.action == Action::kFork && step.number == 0 &&
                             !endless[step.object] && !workload.tasks[step.object].IsForkedOnce();
      if (forks_job || step.action == Action::kTake ||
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
  if (queue.action == Action::kFork) return population_.CountLiving(queue.object);
  if (queue.action == Action::kRead) return sync_.ItemsIn(queue.object);
  return std::max<int64_t>(
      0, sync_.CountOf(queue.object) - workload_.semaphores[queue.object].initial);
}

std::string QueueBacklogs::NameOf(const Queue& queue) const {
  if (queue.action == Action::kFork) return "the number of its tasks";
  return queue.action == Action::kRead
             ? "the queue in pipe " + Quoted(workload_.pipes[queue.object].name)
             : "the queue in semaphore " + Quoted(workload_.semaphores[queue.object].name);
}

void QueueBacklogs::Sample(Time now) {
  std::vector<int64_t> lengths;
  lengths.reserve(queues_.size());
  for (const Queue& queue : queues_) lengths.push_back(LengthOf(queue));
  watch_.Add(now, std::move(lengths));
}

std::optional<Finding> QueueBacklogs::Finish(const Core& core) const {
  std::map<std::pair<Action, int>, std::pair<BacklogWatch::Growth, const Queue*>> growing;
  for (size_t i = 0; i < queues_.size(); ++i) {
    const Queue& queue = queues_[i];
    const auto growth = watch_.GrowthOf(i, core.now(), LengthOf(queue));
    if (!growth) continue;
    auto& longest = growing[{queue.action, queue.first_of_array}];
    if (growth->to > longest.first.to) longest = {*growth, &queue};
  }
  if (growing.empty()) return std::nullopt;

  // A queue whose takers have all ended is only a counter.
  Finding finding{"backlog"};
  int64_t longest = 0;
  for (const Actor* actor : population_.Living()) {
    std::vector<std::pair<Action, int>> served{
        {Action::kFork, actor->spec - workload_.tasks.data()}};
    for (const Step& step : actor->spec->steps) {
      if (step.action != Action::kFork) served.emplace_back(step.action, step.object);
    }
    std::erase_if(served, [&](const auto& queue) { return !growing.contains(queue); });
    if (!served.empty()) finding.tasks.push_back(core.NameOf(actor->id));
    for (const auto& key : served) {
      const auto& [growth, queue] = growing.at(key);
      if (growth.to <= longest) continue;
      longest = growth.to;
      finding.time = growth.since;
      finding.message =
          absl::StrCat(Printable(actor->spec->GroupName()), " cannot keep up: ", NameOf(*queue),
                       " ", growth.Text(), ", and was still growing at the end");
    }
  }
  return finding.tasks.empty() ? std::nullopt : std::optional(finding);
}

}  // namespace plugsched
