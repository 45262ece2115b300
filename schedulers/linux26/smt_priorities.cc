#include "schedulers/linux26/smt_priorities.h"

namespace plugsched::linux26 {
namespace {

// What a second thread is taken to add to a core. The lesser task may have that share of the time.
constexpr int64_t kSiblingGainPercent = 25;

// The cycle in which that share is given beside a real-time task.
constexpr int64_t kCycleMs = 100;

}  // namespace

bool SmtPriorities::HoldsBack(const Task& task) const {
  if (task.kernel_thread()) return false;
  Cpu favoured = kNoCpu;
  for (const Cpu sibling : domains_.SiblingsOf(task.home)) {
    if (sibling == task.home) continue;
    if (services_.IsTaken(sibling) && IsRealtimeTurn()) favoured = sibling;
    const Task* other = UserTaskOn(sibling);
    if (other == nullptr) continue;
    if (task.priority < other->priority) {
      if (Outlasts(task, *other)) services_.Reschedule(sibling);
    } else if (other->nice() < task.nice() && Outlasts(*other, task)) {
      favoured = sibling;
    }
  }
  if (favoured == kNoCpu) return false;
  services_.Explain(task, "held back to leave the core to a more important task on CPU ", favoured);
  return true;
}

void SmtPriorities::RealtimeTaskStarted(Cpu cpu) const {
  if (!IsRealtimeTurn()) return;
  for (const Cpu sibling : domains_.SiblingsOf(cpu)) {
    if (UserTaskOn(sibling) != nullptr) services_.Reschedule(sibling);
  }
}

void SmtPriorities::Retry(Cpu cpu) const {
  if (services_.IsIdle(cpu) && !queues_[cpu].empty()) services_.Reschedule(cpu);
}

void SmtPriorities::RetrySiblings(Cpu cpu) const {
  for (const Cpu sibling : domains_.SiblingsOf(cpu)) Retry(sibling);
}

bool SmtPriorities::IsRealtimeTurn() const {
  const int64_t cycle_ticks = sdk::MillisecondsToTicks(kCycleMs, services_.hz());
  return services_.ticks() % cycle_ticks > cycle_ticks * kSiblingGainPercent / 100;
}

bool SmtPriorities::Outlasts(const Task& task, const Task& other) const {
  return owner_.SliceOf(task).left_ticks * (100 - kSiblingGainPercent) / 100 >
         owner_.SliceOf(other).full_ticks;
}

const Task* SmtPriorities::UserTaskOn(Cpu cpu) const {
  const Task* task = owner_.RunningOn(cpu);
  return task != nullptr && !task->kernel_thread() ? task : nullptr;
}

}  // namespace plugsched::linux26
