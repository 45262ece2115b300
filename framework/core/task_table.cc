#include "framework/core/task_table.h"

#include <utility>

namespace plugsched {
namespace {

// A freed slot is reused only after this many more have been freed. A plugin that keeps a pointer
// to a released task then picks a task that is gone, which the core catches, and not the slot's
// next task.
constexpr size_t kRestingSlots = 256;

}  // namespace

Task& TaskTable::Add(std::string name, int group, size_t storage_bytes, Time now) {
  Task* task = nullptr;
  if (free_slots_.size() > kRestingSlots) {
    task = free_slots_.front();
    free_slots_.pop_front();
    *task = {};
  } else {
    task = &slots_.emplace_back();
  }
  results_.push_back({.start = now});

  task->view.storage = ClearStorage(task->storage, storage_bytes);
  task->account = TaskAccount(now);
  task->view.size = sizeof(ps_task);
  task->view.id = created();
  Rename(*task, std::move(name), group);
  by_id_.push_back(task);
  return *task;
}

void TaskTable::Rename(Task& task, std::string name, int group) {
  TaskResult& result = ResultOf(task.id());
  result.name = std::move(name);
  result.group = group;
  task.view.name = result.name.c_str();
  if (std::ssize(group_latencies_) <= group) group_latencies_.resize(group + 1);
}

void TaskTable::Retire(Task& task, Time now) {
  task.account.Enter(RunState::kGone, now);
  task.account.EndThrottle(now);
  TaskResult& result = ResultOf(task.id());
  result.nice = task.view.nice;
  result.policy = task.policy;
  result.run = task.account.run();
  result.wait = task.account.wait();
  result.throttled = task.account.throttled();
  if (task.view.cgroup != nullptr) result.cgroup = task.view.cgroup->path;
  result.sleep = task.account.sleep();
  result.longest_wait = task.account.longest_wait();
  result.dispatches = task.account.dispatches();
  result.migrations = task.account.migrations();
  result.start_latency = task.account.start_latency();
  result.unfinished_wait = task.account.unfinished_wait();
  LatencyHistogram unfinished;
  if (task.account.unfinished_wait_follows_wake_up()) unfinished.Add(result.unfinished_wait);
  result.wake_latency = task.account.wake_latency().SummaryWith(unfinished);
  group_latencies_[result.group].finished.Merge(task.account.wake_latency());
  group_latencies_[result.group].unfinished.Merge(unfinished);
}

void TaskTable::Remove(Task& task) {
  by_id_[task.view.id] = nullptr;
  free_slots_.push_back(&task);
}

void TaskTable::ForgetWakeLatencies() {
  for (Task& task : slots_) task.account.ForgetWakeLatencies();
  for (TaskResult& result : results_) result.wake_latency = {};
  for (WakeLatencies& group : group_latencies_) group = {};
}

void TaskTable::Report(RunResult& result) const {
  WakeLatencies overall;
  for (const auto& [finished, unfinished] : group_latencies_) {
    result.groups.push_back({.wake_latency = finished.SummaryWith(unfinished)});
    overall.finished.Merge(finished);
    overall.unfinished.Merge(unfinished);
  }
  result.wake_latency = overall.finished.SummaryWith(overall.unfinished);
  result.tasks.assign(results_.begin(), results_.end());
  for (const TaskResult& task : result.tasks) {
    result.switches += task.dispatches;
    result.migrations += task.migrations;
  }
}

}  // namespace plugsched
