// Chooses a CPU for a thread that is being added to a run queue. The end of a slice or a preemption
// does not by itself lead to a new choice.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/ule/cpus.h"
#include "schedulers/ule/search.h"
#include "schedulers/ule/thread.h"

namespace plugsched::ule {

enum class Occasion : uint8_t {
  kAdded,
  kWokenByInterrupt,
  kSwitchingOut  // its home still counts it
};

inline bool IsWarm(const Cpus& cpus, const Thread& thread, int cache_level, int64_t now) {
  return thread.left_at && now - *thread.left_at < cache_level * cpus.tunables().affinity.value();
}

inline bool IsCoreIdle(const Cpus& cpus, Cpu cpu) {
  const Group& leaf = cpus.topology().LeafOf(cpu);
  if (!leaf.smt) return cpus.LooksIdle(cpu);
  return std::ranges::all_of(leaf.cpus, [&](Cpu sibling) { return cpus.LooksIdle(sibling); });
}

// `now` is the hz tick.
inline Cpu ChooseCpu(Cpus& cpus, const Thread& thread, Cpu here, Occasion occasion, int64_t now) {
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

  const LeastLoadedSearch search(cpus, here, home, occasion == Occasion::kSwitchingOut);
  Cpu found = kNoCpu;
  if (const Group* cache = cpus.topology().CacheOf(home);
      cache != nullptr && is_warm_at(kLastCacheLevel)) {
    const int only_idle = std::max(priority, freebsd::kWorstTimesharePriority);
    found = search.BeatenBy(follows_interrupt ? priority : only_idle, thread, *cache);
  }
  if (found == kNoCpu) found = search.BeatenBy(priority, thread, cpus.topology().root());
  if (found == kNoCpu) found = search.BeatenBy(kAnyPriority, thread, cpus.topology().root());

  const bool here_will_do = !cpus.LooksIdle(found) && thread.MayRunOn(here) &&
                            cpus.Best(here) > priority && cpus.Load(here) <= cpus.Load(found) + 1;
  return here_will_do ? here : found;
}

}  // namespace plugsched::ule
