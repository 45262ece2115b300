#include "framework/core/realtime_class.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "framework/core/instance.h"
#include "framework/core/realtime_limit.h"

namespace plugsched {
namespace {

constexpr int kRankOfPlugin = 1;

}  // namespace

bool RealtimeClass::Claims(Policy /*policy*/, int realtime_priority) const {
  return realtime_priority > 0;
}

// Only round robin has a quantum, so a task that changes its kind of policy is dispatched again.
bool RealtimeClass::KeepsPlace(const Task& task, Policy policy) const {
  return policy.kind == task.policy.kind;
}

// As in Linux, a task that loses an inherited priority does not also lose its turn.
QueueEnd RealtimeClass::EndAfterChange(const Task& task, int old_realtime_priority) const {
  return task.realtime_priority <= old_realtime_priority ? QueueEnd::kFront : QueueEnd::kBack;
}

int RealtimeClass::PriorityOf(const Task& task) const { return -1 - task.realtime_priority; }

// A runnable task counts in the realtime_tasks of its view.cpu, unless it is throttled.
void RealtimeClass::Enqueue(Task& task, QueueEnd end) {
  eligible_.Push(task, -task.realtime_priority, end);
  waiting_.PushFront(task);
  ++unreviewed_;
  ++cpus()[task.view.cpu].view.realtime_tasks;
}

void RealtimeClass::Dequeue(Task& task) {
  if (sdk::Queue<Task>::IsQueued(task)) StopWaiting(task);
  if (!task.account.is_throttled()) --cpus()[task.view.cpu].view.realtime_tasks;
  MarkUnthrottled(task);
}

void RealtimeClass::StopWaiting(Task& task) {
  eligible_.Remove(task);
  waiting_.Remove(task);
}

void RealtimeClass::OnAffinityChanged(Task& task) {
  if (!sdk::Queue<Task>::IsQueued(task)) return;
  eligible_.OnAffinityChanged(task);
  waiting_.Remove(task);
  waiting_.PushFront(task);
  ++unreviewed_;
}

// Throttles the tasks whose last CPU is barred, and frees the others.
void RealtimeClass::ApplyLimit() {
  const CpuSpan barred = realtime_limit()->barred();
  for (const Cpu cpu : barred) {
    Task* task = cpus()[cpu].current;
    if (task != nullptr && task->task_class == position()) Requeue(*task, QueueEnd::kFront);
  }
  // While the same CPUs stay barred, the answer stays the same for a task that has been reviewed.
  int64_t to_review = std::exchange(unreviewed_, 0);
  if (CpuSet now_barred(barred); now_barred != barred_) {
    barred_ = std::move(now_barred);
    to_review = waiting_.size();
  }
  std::vector<Task*> changing;
  for (Task& task : waiting_) {
    if (to_review-- == 0) break;
    const bool held = barred.Contains(task.view.cpu) && task.MayRunOn(task.view.cpu);
    if (held != task.account.is_throttled()) changing.push_back(&task);
  }
  std::ranges::sort(changing, {}, &Task::queue_position);
  // Going backwards spares the queue from making each task its first before it removes that task.
  for (Task* task : std::views::reverse(changing)) {
    if (!task->account.is_throttled()) eligible_.Remove(*task);
  }
  for (Task* task : changing) {
    if (task->account.is_throttled()) {
      ++cpus()[task->view.cpu].view.realtime_tasks;
      eligible_.Restore(*task);
      MarkUnthrottled(*task);
    } else {
      --cpus()[task->view.cpu].view.realtime_tasks;
      MarkThrottled(*task, kThrottledByRealtimeLimit, realtime_limit()->reason());
    }
  }
}

void RealtimeClass::Place() {
  if (realtime_limit() != nullptr) ApplyLimit();
  eligible_.PlaceInOrder([&](Task& task) {
    const Cpu cpu = CpuFor(task);
    if (cpu == kNoCpu) return ClassQueue::Outcome::kMustWait;
    Dispatch(task, cpu);
    return ClassQueue::Outcome::kTried;
  });
}

// A task preempts only work of a lower rank. A null task stands for an empty CPU.
int RealtimeClass::RankOf(const Task* task) const {
  if (task == nullptr || task->behind_plugin()) return 0;
  if (task->task_class < position()) return std::numeric_limits<int>::max();
  return kRankOfPlugin + task->realtime_priority;
}

int RealtimeClass::RankOn(Cpu cpu) const {
  const bool barred = realtime_limit() != nullptr && realtime_limit()->barred().Contains(cpu);
  return barred ? std::numeric_limits<int>::max() : RankOf(cpus()[cpu].current);
}

// Linux leaves a real-time task where its cache is warm, however many CPUs are idle. It looks
// further only if that CPU has another real-time task, or if a larger CPU is to be had.
Cpu RealtimeClass::PreferredCpu(const Task& task) const {
  const auto suits = [&](Cpu cpu) {
    return cpus()[cpu].view.capacity == PS_FULL_CAPACITY && RankOn(cpu) <= kRankOfPlugin;
  };
  const Cpu last = task.view.cpu;
  if (task.MayRunOn(last) && suits(last)) return last;
  Cpu busy = kNoCpu;
  for (const Cpu cpu : CpuSpan(task.view.allowed)) {
    if (!suits(cpu)) continue;
    if (RankOn(cpu) == 0) return cpu;
    if (busy == kNoCpu) busy = cpu;
  }
  return busy;
}

// Returns the allowed CPU whose work has the lowest rank, or kNoCpu if the task can preempt none. A
// tie goes to the task's last CPU, and then to the lowest-numbered CPU.
Cpu RealtimeClass::CpuFor(const Task& task) const {
  if ((plugin().hooks().flags & PS_PLUGIN_REALTIME_STAYS) != 0) {
    if (const Cpu cpu = PreferredCpu(task); cpu != kNoCpu) return cpu;
  }
  Cpu best = kNoCpu;
  int lowest_rank = RankOf(&task);
  const auto consider = [&](Cpu cpu) {
    const int rank = RankOn(cpu);
    if (rank >= lowest_rank) return;
    lowest_rank = rank;
    best = cpu;
  };
  if (task.MayRunOn(task.view.cpu)) consider(task.view.cpu);
  for (const Cpu cpu : CpuSpan(task.view.allowed)) {
    if (lowest_rank == 0) break;
    consider(cpu);
  }
  return best;
}

void RealtimeClass::Dispatch(Task& task, Cpu cpu) {
  if (!Preempt(task, cpu)) return;
  StopWaiting(task);
  if (task.policy.kind != PS_POLICY_ROUND_ROBIN) return;
  const Duration wanted(
      plugin().Ask("round_robin_quantum", plugin().hooks().round_robin_quantum, &task.view));
  StartQuantum(task, wanted > Duration(0) ? std::min(wanted, kLongestRun) : kDefaultQuantum);
}

}  // namespace plugsched
