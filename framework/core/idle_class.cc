#include "framework/core/idle_class.h"

#include "framework/core/instance.h"

namespace plugsched {

bool IdleClass::Claims(Policy policy, int /*realtime_priority*/) const {
  return policy.kind == PS_POLICY_IDLE && (plugin().hooks().flags & PS_PLUGIN_HAS_IDLE_CLASS) == 0;
}

int IdleClass::PriorityOf(const Task& task) const { return task.PriorityFromNice(); }

void IdleClass::Enqueue(Task& task, QueueEnd end) {
  end == QueueEnd::kFront ? waiting_.PushFront(task) : waiting_.PushBack(task);
}

void IdleClass::Dequeue(Task& task) {
  if (sdk::Queue<Task>::IsQueued(task)) waiting_.Remove(task);
}

// Each task takes its last CPU if that is empty, or else the first empty CPU that it may use.
void IdleClass::Place() {
  for (Task& task : waiting_) {
    const CpuSpan vacant = cpus().vacant();
    if (vacant.empty()) return;
    const Cpu last = task.view.cpu;
    const Cpu cpu = vacant.Contains(last) && task.MayRunOn(last)
                        ? last
                        : vacant.FirstShared(CpuSpan(task.view.allowed));
    if (cpu == kNoCpu || !Run(task, cpu)) continue;
    waiting_.Remove(task);
    StartQuantum(task, kDefaultQuantum);
  }
}

}  // namespace plugsched
