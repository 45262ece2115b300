#include "schedulers/ule/placement.h"

#include <algorithm>

#include "schedulers/ule/search.h"

namespace plugsched::ule {
namespace {

bool IsWarm(const Cpus& cpus, const Thread& thread, int cache_level, int64_t now) {
  return thread.left_at && now - *thread.left_at < cache_level * cpus.tunables().affinity.value();
}

bool IsCoreIdle(const Cpus& cpus, Cpu cpu) {
  const Group& leaf = cpus.topology().LeafOf(cpu);
  if (!leaf.smt) return cpus.LooksIdle(cpu);
  return std::ranges::all_of(leaf.cpus, [&](Cpu sibling) { return cpus.LooksIdle(sibling); });
}

// The largest group around `home` whose cache is worth staying in, unless that is the machine.
template <class Test>
const Group* WarmGroup(const Topology& topology, Cpu home, Test is_warm_at) {
  const Group* largest = nullptr;
  for (const Group* group = &topology.LeafOf(home); group != nullptr; group = group->parent) {
    if (group->smt || group->cache_level == kNoSharedCache || group->cpus.size() == 1) continue;
    if (is_warm_at(group->cache_level)) largest = group;
  }
  return largest != &topology.root() ? largest : nullptr;
}

}  // namespace

[[gnu::flatten]] Cpu ChooseCpu(Cpus& cpus, const Thread& thread, Cpu here, Occasion occasion,
                               int64_t now) {
  if (cpus.cpu_count() == 1) return 0;
  const int priority = thread.priority;

  // Only a very low static_boost puts a task in the interrupt band.
  const bool follows_interrupt = occasion == Occasion::kWokenByInterrupt &&
                                 cpus.tunables().bands().IsInterrupt(priority) &&
                                 thread.MayRunOn(here);
  const Cpu home = follows_interrupt ? here : thread.home;
  const auto is_warm_at = [&](int level) {
    return follows_interrupt || IsWarm(cpus, thread, level, now);
  };
  if (follows_interrupt && cpus.LooksIdle(here)) return here;
  if (thread.MayRunOn(home) && is_warm_at(kCoreCacheLevel) && IsCoreIdle(cpus, home)) return home;

  LeastLoadedSearch search(cpus, here, home, occasion == Occasion::kSwitchingOut);
  const auto least_loaded = [&](const Group& group, int beaten_by) {
    return search.BeatenBy(beaten_by, thread, group);
  };
  Cpu found = kNoCpu;
  if (const Group* warm = WarmGroup(cpus.topology(), home, is_warm_at)) {
    const int only_idle = std::max(priority, freebsd::kWorstTimesharePriority);
    found = least_loaded(*warm, follows_interrupt ? priority : only_idle);
  }
  if (found == kNoCpu) found = least_loaded(cpus.topology().root(), priority);
  if (found == kNoCpu) found = least_loaded(cpus.topology().root(), kAnyPriority);

  const bool here_will_do = thread.MayRunOn(here) && cpus.Best(here) > priority &&
                            !cpus.LooksIdle(found) && cpus.Load(here) <= cpus.Load(found) + 1;
  return here_will_do ? here : found;
}

}  // namespace plugsched::ule
