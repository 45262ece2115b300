// The two classes that the core runs itself. Real-time tasks go ahead of the plugin's, in one queue
// for the machine: none waits while a CPU that it may use runs anything lower. Idle tasks, where
// the plugin has no class for them, take turns on the CPUs that are left over.
#include "framework/core/core.h"

namespace plugsched {
namespace {

constexpr Duration kDefaultQuantum = std::chrono::milliseconds(100);
constexpr Duration kRetryDelay = std::chrono::milliseconds(1);

int LevelOf(const Task& task) { return kTopRealtimePriority - task.realtime_priority; }

// How much it costs to take a CPU from what it is running.
int Resistance(const Task* current) {
  if (current == nullptr || current->task_class == TaskClass::kIdle) return 0;
  return 1 + current->realtime_priority;
}

}  // namespace

// A runnable real-time task is counted on view.cpu, whether it runs or waits.
[[gnu::noinline]] void Core::QueueInClass(Task& task, QueueEnd end) {
  if (task.task_class == TaskClass::kIdle) {
    end == QueueEnd::kFront ? idle_queue_.PushFront(task) : idle_queue_.PushBack(task);
    return;
  }
  end == QueueEnd::kFront ? realtime_queue_.PushFront(LevelOf(task), task)
                          : realtime_queue_.PushBack(LevelOf(task), task);
  ++cpus_[task.view.cpu].view.realtime_tasks;
  realtime_due_ = true;
}

[[gnu::noinline]] void Core::UnqueueFromClass(Task& task) {
  const bool queued = sdk::Queue<Task>::IsQueued(task);
  if (task.task_class == TaskClass::kIdle) {
    if (queued) idle_queue_.Remove(task);
    return;
  }
  if (queued) realtime_queue_.Remove(LevelOf(task), task);
  --cpus_[task.view.cpu].view.realtime_tasks;
}

[[gnu::noinline]] void Core::Requeue(Task& task, QueueEnd end) {
  TakeOffCpu(task, RunState::kRunnable);
  UnqueueFromClass(task);
  QueueInClass(task, end);
}

// If the host cannot run it, the task keeps its place and is tried again shortly.
void Core::RunFromClass(Task& task, Cpu cpu) {
  if (!PutOnCpu(task, cpu)) {
    timers_.Add(now() + kRetryDelay, TimerOwner::kRetry, 0);
    return;
  }
  Duration quantum = kDefaultQuantum;
  if (task.task_class == TaskClass::kIdle) {
    idle_queue_.Remove(task);
  } else {
    realtime_queue_.Remove(LevelOf(task), task);
    if (task.policy.kind != PS_POLICY_ROUND_ROBIN) return;
    const Duration wanted(
        plugin_->Ask("round_robin_quantum", plugin_->hooks().round_robin_quantum, &task.view));
    if (wanted > Duration(0)) quantum = std::min(wanted, kLongestRun);
  }
  if (task.quantum_left <= Duration(0)) task.quantum_left = quantum;
  cpus_[cpu].quantum_timer =
      timers_.Add(task.account.runs_from() + task.quantum_left, TimerOwner::kQuantum, cpu);
}

[[gnu::noinline]] void Core::PlaceRealtimeTasks() {
  bool room = true;
  for (int level = realtime_queue_.FirstLevel(); room && level != sdk::kNoLevel;
       level = realtime_queue_.FirstLevel(level + 1)) {
    for (Task& task : realtime_queue_[level]) {
      const Cpu cpu = CpuForRealtime(task);
      room = cpu != kNoCpu || task.view.restricted != 0;
      if (!room) break;
      if (cpu == kNoCpu) continue;
      --cpus_[std::exchange(task.view.cpu, cpu)].view.realtime_tasks;
      ++cpus_[cpu].view.realtime_tasks;
      Take(cpu);
      RunFromClass(task, cpu);
    }
  }
  for (const Cpu cpu : left_by_realtime_) {
    left_by_realtime_.Remove(cpu);
    if (cpus_[cpu].current != nullptr) continue;
    cpus_.SetTaken(cpu, false);
    cpus_.RequestPick(cpu, PS_PICK_VACATED);
    plugin_->Call("cpu_returned", plugin_->hooks().cpu_returned, &cpus_[cpu].view);
  }
  realtime_due_ = false;
}

// The allowed CPU that runs the lowest work; its last one on a tie, then the lowest-numbered.
Cpu Core::CpuForRealtime(const Task& task) const {
  Cpu best = kNoCpu;
  int least = 1 + task.realtime_priority;
  const auto consider = [&](Cpu cpu) {
    const int resistance = Resistance(cpus_[cpu].current);
    if (resistance >= least) return;
    least = resistance;
    best = cpu;
  };
  if (task.MayRunOn(task.view.cpu)) consider(task.view.cpu);
  for (const Cpu cpu : CpuSpan(task.view.allowed)) {
    if (least == 0) break;
    consider(cpu);
  }
  return best;
}

// Empties a CPU for the real-time class.
void Core::Take(Cpu cpu) {
  Task* displaced = cpus_[cpu].current;
  const bool was_taken = cpus_[cpu].view.taken != 0;
  cpus_.SetTaken(cpu, true);
  left_by_realtime_.Add(cpu);
  if (displaced != nullptr && displaced->task_class == TaskClass::kPlugin) {
    TakeOffCpu(*displaced, RunState::kRunnable);
    Enqueue(*displaced, PS_ENQUEUE_DISPLACED, {});
  } else if (displaced != nullptr) {
    Requeue(*displaced, QueueEnd::kFront);
  }
  if (was_taken) return;
  if (plugin_->hooks().cpu_taken != nullptr) {
    plugin_->Call("cpu_taken", plugin_->hooks().cpu_taken, &cpus_[cpu].view);
  } else {
    for (const Cpu idle : cpus_.idle()) cpus_.RequestPick(idle, PS_PICK_SOFT);
  }
}

[[gnu::noinline]] void Core::PlaceIdleTasks() {
  for (Task& task : idle_queue_) {
    if (cpus_.vacant().empty()) return;
    const Cpu last = task.view.cpu;
    const Cpu cpu = cpus_.vacant().Contains(last) && task.MayRunOn(last)
                        ? last
                        : cpus_.vacant().FirstShared(CpuSpan(task.view.allowed));
    if (cpu != kNoCpu) RunFromClass(task, cpu);
  }
}

}  // namespace plugsched
