#include "schedulers/fair/group_load.h"

#include <algorithm>

namespace plugsched::fair {
namespace {

inline void SumCpu(const System& system, const Domain& cpu) {
  RunQueue& queue = system.queue(cpu.cpus.front());
  queue.Refresh();
  // A CPU whose tasks are left out of a pass still counts towards the size of its group.
  cpu.sums = cpu.dropped ? LoadSums{.cpus = 1, .capacity = queue.capacity()} : queue.sums();
  // A second refresh in the same instant would do nothing.
  cpu.sums_stale_at_ns = std::max(queue.stale_at_ns(), system.now_ns() + 1);
}

}  // namespace

void UpdateSums(const System& system, const Domain& domain) {
  if (domain.level == Domain::Level::kCpu) return SumCpu(system, domain);
  const int64_t now_ns = system.now_ns();
  for (const Domain* group : domain.groups) {
    if (now_ns < group->sums_stale_at_ns) continue;
    group->level == Domain::Level::kCpu ? SumCpu(system, *group) : UpdateSums(system, *group);
  }
  LoadSums sums;
  int64_t stale_at_ns = INT64_MAX;
  for (const Domain* group : domain.groups) {
    sums.Add(group->sums);
    stale_at_ns = std::min(stale_at_ns, group->sums_stale_at_ns);
  }
  domain.sums = sums;
  domain.sums_stale_at_ns = stale_at_ns;
}

void ReviewTakenCpus(const System& system, const Domain& domain) {
  for (const Cpu cpu : domain.taken_cpus) {
    const RunQueue& queue = system.queue(cpu);
    if (queue.tasks() != queue.place().cpu->sums.tasks) queue.InvalidateSums();
  }
}

}  // namespace plugsched::fair
