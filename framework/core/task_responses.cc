#include "framework/core/task_responses.h"

#include <utility>

#include "absl/container/flat_hash_map.h"

namespace plugsched {

void TaskResponses::OnEvent(const Event& event, std::string_view /*text*/) {
  if (event.kind == EventKind::kCreated) tasks_.push_back({event.view->name});
  State& task = tasks_[IndexOf(event.task)];
  switch (event.kind) {
    case EventKind::kRunnable:
      if (!std::exchange(task.is_new, false)) task.woken_at = event.time;
      break;
    case EventKind::kDispatched:
    case EventKind::kResumed: task.is_running = true; break;
    case EventKind::kPreempted: task.is_running = false; break;
    case EventKind::kBlocked:
    case EventKind::kExited:
      // A task that exits without being on a CPU was killed before it had finished.
      Record(task, event.time, task.is_running || event.kind == EventKind::kBlocked);
      task.is_running = false;
      break;
    default: break;
  }
}

void TaskResponses::Record(State& task, Time now, bool finished) {
  const Time start = std::exchange(task.woken_at, kNever);
  if (start == kNever || start < warmup_) return;
  (finished ? task.times.finished : task.times.unfinished).Add(now - start);
  for (Observer* listener : listeners_)
    listener->OnResponse({task.name, std::nullopt, start, now - start, finished});
}

void TaskResponses::Finish(RunResult& result) {
  absl::flat_hash_map<std::string, ResponseTimes> by_name;
  for (State& task : tasks_) {
    Record(task, result.elapsed, false);
    by_name[task.name] = std::move(task.times);
  }
  for (const TaskResult& task : result.tasks) result.task_responses.push_back(by_name[task.name]);
}

}  // namespace plugsched
