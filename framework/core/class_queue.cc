#include "framework/core/class_queue.h"

#include <iterator>
#include <utility>

namespace plugsched {

void ClassQueue::Push(Task& task, int64_t rank, QueueEnd end) {
  ++pushed_;
  task.queue_position = {rank, end == QueueEnd::kFront ? -pushed_ : pushed_};
  Restore(task);
}

void ClassQueue::Restore(Task& task) {
  AffinityGroup* group = &unrestricted_;
  if (task.view.restricted != 0) {
    const ps_cpu_set& allowed = task.view.allowed;
    words_.assign(allowed.words, allowed.words + (allowed.cpu_count + 63) / 64);
    group = &restricted_[words_];
    if (group->allowed.empty()) group->allowed = words_;
  }
  task.affinity_group = group;
  const auto place = group->tasks.emplace_hint(group->tasks.end(), task.queue_position, &task);
  if (place != group->tasks.begin()) return;
  if (const auto former = std::next(place); former != group->tasks.end())
    candidates_.erase(former->first);
  candidates_.insert(*place);
}

void ClassQueue::Remove(Task& task) {
  AffinityGroup* group = std::exchange(task.affinity_group, nullptr);
  if (group == nullptr) return;
  const auto successor = group->tasks.erase(group->tasks.find(task.queue_position));
  if (candidates_.erase(task.queue_position) != 0 && successor != group->tasks.end())
    candidates_.insert(*successor);
  if (group->tasks.empty() && group != &unrestricted_)
    restricted_.erase(restricted_.find(group->allowed));
}

void ClassQueue::OnAffinityChanged(Task& task) {
  if (task.affinity_group == nullptr) return;
  Remove(task);
  Restore(task);
}

// A task that the host failed to run keeps its place, and must not hold up those behind it.
void ClassQueue::NominateSuccessor(const Task& task) {
  if (task.affinity_group == nullptr) return;
  const auto successor = task.affinity_group->tasks.upper_bound(task.queue_position);
  if (successor != task.affinity_group->tasks.end()) candidates_.insert(*successor);
}

}  // namespace plugsched
