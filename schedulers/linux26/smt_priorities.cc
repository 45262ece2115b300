#include "schedulers/linux26/smt_priorities.h"

namespace plugsched::linux26 {
namespace {

// What a second thread is taken to add to a core. The lesser task may have that share of the time.
constexpr int64_t kSiblingGainPercent = 25;

// The cycle in which that share is given beside a real-time task.
constexpr int64_t kCycleMs = 100;

}  // namespace

bool SmtPriorities::HoldsBack(Cpu cpu) {
  const bool was_holding_back = holding_back_[cpu];
  const Task* task = queues_[cpu].Upcoming();
  const Cpu favoured = task != nullptr ? FavouredSibling(*task) : kNoCpu;
  holding_back_[cpu] = favoured != kNoCpu;
  // A CPU that goes on holding back has changed nothing, so it leaves its siblings alone. Otherwise
  // the CPUs of a core with three or more threads could reschedule each other without end.
  if (task != nullptr && !(was_holding_back && holding_back_[cpu])) {
    RescheduleOutrankedSiblings(*task);
    RetrySiblings(cpu);
  }
  if (favoured == kNoCpu) return false;
  services_.Explain(*task, "held back to leave the core to a more important task on CPU ",
                    favoured);
  return true;
}

// Returns the sibling to which the task must leave the core, or kNoCpu.
Cpu SmtPriorities::FavouredSibling(const Task& task) const {
  if (task.kernel_thread()) return kNoCpu;
  for (const Cpu sibling : domains_.SiblingsOf(task.home)) {
    if (sibling == task.home) continue;
    if (services_.IsTaken(sibling) && IsRealtimeTurn()) return sibling;
    const Task* other = UserTaskOn(sibling);
    if (other != nullptr && other->priority <= task.priority && other->nice() < task.nice() &&
        Outlasts(*other, task)) {
      return sibling;
    }
  }
  return kNoCpu;
}

void SmtPriorities::RescheduleOutrankedSiblings(const Task& task) const {
  if (task.kernel_thread()) return;
  for (const Cpu sibling : domains_.SiblingsOf(task.home)) {
    const Task* other = sibling != task.home ? UserTaskOn(sibling) : nullptr;
    if (other != nullptr && task.priority < other->priority && Outlasts(task, *other)) {
      services_.Reschedule(sibling);
    }
  }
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
  for (const Cpu sibling : domains_.SiblingsOf(cpu)) {
    if (sibling != cpu) Retry(sibling);
  }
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
