#include "framework/core/idle_class.h"

#include "framework/core/instance.h"

namespace plugsched {

bool IdleClass::Claims(Policy policy, int /*realtime_priority*/) const {
  return policy.kind == PS_POLICY_IDLE && (plugin().hooks().flags & PS_PLUGIN_HAS_IDLE_CLASS) == 0;
}

int IdleClass::PriorityOf(const Task& task) const { return task.PriorityFromNice(); }

// Each task takes its last CPU if that is empty, or else the first empty CPU that it may use.
void IdleClass::Place() {
  const CpuSpan vacant = cpus().vacant();
  waiting_.PlaceInOrder([&](Task& task) {
    if (vacant.empty()) return ClassQueue::Outcome::kNoneLeft;
    const Cpu last = task.view.cpu;
    const Cpu cpu = vacant.Contains(last) && task.MayRunOn(last)
                        ? last
                        : vacant.FirstShared(CpuSpan(task.view.allowed));
    if (cpu == kNoCpu) return ClassQueue::Outcome::kMustWait;
    if (Run(task, cpu)) {
      waiting_.Remove(task);
      StartQuantum(task, kDefaultQuantum);
    }
    return ClassQueue::Outcome::kTried;
  });
}

}  // namespace plugsched
