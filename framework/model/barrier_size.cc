#include "framework/model/barrier_size.h"

#include <set>

namespace plugsched {

std::vector<int64_t> DefaultBarrierSizes(const Workload& workload) {
  std::vector<int64_t> sizes(workload.barriers.size());
  std::set<int> uncountable;
  for (const TaskSpec& task : workload.tasks) {
    std::set<int> used;
    for (const Step& step : task.steps) {
      if (step.action == Action::kBarrier && used.insert(step.object).second)
        sizes[step.object] += task.count;
    }
    if (task.count == 0) uncountable.merge(used);
  }
  for (const int barrier : uncountable) sizes[barrier] = 0;
  return sizes;
}

}  // namespace plugsched
