// The core's side of the scheduling classes: passing tasks and timers to them, asking them in
// order, and taking CPUs from the plugin for them.
#include "framework/core/core.h"
#include "framework/core/realtime_limit.h"
#include "framework/core/throttler.h"

namespace plugsched {
namespace {

constexpr Duration kRetryDelay = std::chrono::milliseconds(1);

// In the timer queue, a class's timer has the class's position above the class's own 32-bit key.
constexpr int kClassKeyBits = 32;

}  // namespace

[[gnu::noinline]] void Core::QueueInClass(Task& task, QueueEnd end) {
  classes_[task.task_class].Enqueue(task, end);
  if (task.task_class == TaskClass::kRealtime && realtime_limit_ != nullptr)
    realtime_limit_->OnRealtimeTaskRunnable();
  if (task.ahead_of_plugin()) {
    placement_due_ = true;
  } else {
    ++runnable_behind_plugin_;
  }
}

[[gnu::noinline]] void Core::UnqueueFromClass(Task& task) {
  classes_[task.task_class].Dequeue(task);
  if (task.behind_plugin()) --runnable_behind_plugin_;
}

[[gnu::noinline]] void Core::Requeue(Task& task, QueueEnd end) {
  TakeOffCpu(task, RunState::kRunnable);
  UnqueueFromClass(task);
  QueueInClass(task, end);
}

bool Core::RunFromClass(Task& task, Cpu cpu) {
  if (task.under_quota && !throttler_->Permit(task, cpu)) return false;
  if (PutOnCpu(task, cpu)) {
    if (task.under_quota) throttler_->OnRun(task);
    return true;
  }
  timers_.Add(now() + kRetryDelay, TimerOwner::kRetry, 0);
  return false;
}

[[gnu::noinline]] void Core::StopInClass(Task& task) {
  classes_[task.task_class].OnStop(task);
  if (!task.ahead_of_plugin()) return;
  if (realtime_limit_ != nullptr) realtime_limit_->Charge(task.view.cpu);
  cpus_to_review_.Add(task.view.cpu);
  placement_due_ = true;
}

uint64_t Core::SetClassTimer(Time due, TaskClass owner, uint32_t key) {
  const uint64_t position = static_cast<uint8_t>(owner);
  return timers_.Add(due, TimerOwner::kClass, position << kClassKeyBits | key);
}

void Core::FireClassTimer(const Timer& timer) {
  const auto owner = static_cast<TaskClass>(timer.key >> kClassKeyBits);
  classes_[owner].OnTimer(static_cast<uint32_t>(timer.key), timer.serial);
}

[[gnu::noinline]] void Core::PlaceAheadOfPlugin() {
  for (const auto& ahead : classes_.ahead_of_plugin()) ahead->Place();
  ReturnEmptyCpus();
  placement_due_ = false;
}

[[gnu::noinline]] void Core::PlaceBehindPlugin() {
  for (const auto& behind : classes_.behind_plugin()) behind->Place();
}

void Core::TakeCpu(Cpu cpu) {
  if (realtime_limit_ != nullptr) {
    realtime_limit_->Charge(cpu);
    WantChargeTick();
  }
  Task* displaced = cpus_[cpu].current;
  const bool was_taken = cpus_[cpu].view.taken != 0;
  cpus_.SetTaken(cpu, true);
  cpus_to_review_.Add(cpu);  // the dispatch that follows may fail, and leave the CPU empty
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

void Core::ReturnEmptyCpus() {
  for (const Cpu cpu : cpus_to_review_) {
    cpus_to_review_.Remove(cpu);
    if (cpus_[cpu].current != nullptr) continue;
    cpus_.SetTaken(cpu, false);
    cpus_.RequestPick(cpu, PS_PICK_VACATED);
    plugin_->Call("cpu_returned", plugin_->hooks().cpu_returned, &cpus_[cpu].view);
  }
}

}  // namespace plugsched
