#include "framework/observe/snapshot_recorder.h"

#include <algorithm>
#include <utility>

namespace plugsched {
namespace {

const char* NameOf(TaskHistory::State state) {
  switch (state) {
    case TaskHistory::State::kBlocked: return "asleep";
    case TaskHistory::State::kWaiting: return "waiting";
    case TaskHistory::State::kThrottled: return "throttled";
    case TaskHistory::State::kRunning: return "running";
    case TaskHistory::State::kGone: return "ended";
  }
  return "";
}

}  // namespace

void SnapshotRecorder::OnEvent(const Event& event, std::string_view /*text*/) {
  const int index = IndexOf(event.task);
  if (event.kind == EventKind::kCreated) {
    run_before_.emplace_back();
    switched_in_.emplace_back();
    switching_.emplace_back();
    last_priority_.emplace_back();
  }
  history_.Apply(event);
  if (event.kind == EventKind::kDispatched) {
    switched_in_[index] = event.time + Duration(event.value);
    switching_[index] += Duration(event.value);
  } else if (history_[event.task].state != TaskHistory::State::kRunning &&
             switched_in_[index] > event.time) {
    switching_[index] -= std::exchange(switched_in_[index], event.time) - event.time;
  }
}

void SnapshotRecorder::OnPause(Time /*from*/, Time until, Inspector& inspector) {
  for (Cpu cpu = 0; cpu < history_.cpu_count(); ++cpu) {
    const TaskId runner = history_.RunningOn(cpu);
    if (runner != TaskId::kNone) last_priority_[IndexOf(runner)] = inspector.PriorityOf(runner);
  }
  while (snapshots_.size() < kMaxSnapshots && (std::ssize(snapshots_) + 1) * interval_ <= until) {
    Take((std::ssize(snapshots_) + 1) * interval_, inspector);
  }
}

void SnapshotRecorder::Take(Time now, Inspector& inspector) {
  Snapshot& snapshot = snapshots_.emplace_back(Snapshot{.time = now,
                                                        .interval = interval_,
                                                        .running = history_.running(),
                                                        .waiting = history_.waiting()});
  for (int index = 0; index < std::ssize(run_before_); ++index) {
    const auto id = static_cast<TaskId>(index);
    const TaskHistory& task = history_[id];
    const Duration run =
        task.RunUntil(now) - switching_[index] + std::max(Duration(0), switched_in_[index] - now);
    const Duration recent = run - std::exchange(run_before_[index], run);
    if (task.bystander != Bystander::kGap) snapshot.busy += recent;
    if (task.bystander != Bystander::kNo) {
      if (task.bystander == Bystander::kGap && task.state == TaskHistory::State::kRunning)
        --snapshot.running;
      if (recent > Duration(0))
        snapshot.tasks.push_back(
            {task.name, "other", task.cpu, last_priority_[index], task.nice, run, recent});
      continue;
    }
    if (task.state == TaskHistory::State::kGone) {
      if (recent > Duration(0))
        snapshot.tasks.push_back({task.name, NameOf(task.state), task.cpu, last_priority_[index],
                                  task.nice, run, recent});
      continue;
    }
    if (task.state == TaskHistory::State::kBlocked) ++snapshot.sleeping;
    if (task.state == TaskHistory::State::kThrottled) ++snapshot.throttled;
    snapshot.tasks.push_back({task.name, NameOf(task.state), task.cpu, inspector.PriorityOf(id),
                              task.nice, run, recent, inspector.UsageEstimateOf(id)});
  }
  snapshot.waiting += snapshot.throttled;
  std::ranges::stable_sort(snapshot.tasks, std::greater(), &Snapshot::Task::recent_run);
  snapshot.tasks.resize(std::min(snapshot.tasks.size(), max_tasks_));
  snapshot.tasks.shrink_to_fit();
}

}  // namespace plugsched
