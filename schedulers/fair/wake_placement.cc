// Where a woken task goes.
#include <algorithm>
#include <utility>

#include "schedulers/fair/group_load.h"
#include "schedulers/fair/placement.h"

namespace plugsched::fair {
namespace {

constexpr int64_t kFlipHalfLifeNs = sdk::kSecond;

void CountFlip(Task& waker, const Task& wakee, int64_t now_ns) {
  if (now_ns - waker.wakees.halved_ns > kFlipHalfLifeNs) {
    waker.wakees.flips /= 2;
    waker.wakees.halved_ns = now_ns;
  }
  if (std::exchange(waker.wakees.last, wakee.id()) != wakee.id()) ++waker.wakees.flips;
}

// Whether one of the two serves more partners than would fit under one cache.
bool IsWide(const Task& waker, const Task& wakee, int cache_cpus) {
  const auto [fewer, more] = std::minmax(waker.wakees.flips, wakee.wakees.flips);
  return fewer >= cache_cpus && more >= fewer * cache_cpus;
}

// The CPU around which the idle search is made: the waker's, or the task's last.
Cpu ChooseTarget(const System& system, Task& task, const WakeUp& wake_up) {
  RunQueue& here = system.queue(wake_up.here);
  RunQueue& previous = *task.home;
  Task* waker = wake_up.waker;
  if (&here == &previous || !task.MayRunOn(here.cpu()) ||
      (waker != nullptr && IsWide(*waker, task, here.place().cache->size()))) {
    return previous.cpu();
  }

  if (here.idle() && here.place().cache == previous.place().cache) {
    return previous.idle() ? previous.cpu() : here.cpu();
  }
  if (wake_up.sync && here.tasks() - here.delayed_members() == 1) return here.cpu();
  if (previous.idle()) return previous.cpu();

  here.Refresh();
  task.queue->Track(task);
  int64_t leaving = 0;
  if (wake_up.sync && waker != nullptr && waker->home == &here) {
    waker->queue->Track(*waker);
    leaving = here.HierarchicalLoad(*waker);
    if (leaving > here.load()) return here.cpu();
  }
  const int64_t load = previous.HierarchicalLoad(task);
  const bool lighter = IsLighterHere(
      {here.load() + load - leaving, here.capacity()},
      {previous.load() - load, previous.capacity()},
      system.domains().NarrowestWith(here.cpu(), previous.cpu()).margin_percent, wake_up.sync);
  return lighter ? here.cpu() : previous.cpu();
}

class IdleSearch {
 public:
  IdleSearch(const System& system, Task& task, Cpu target)
      : system_(system),
        task_(task),
        target_(target),
        cache_(*system.domains().Of(target).cache),
        mixed_(system.domains().root().mixed()) {}

  // A free CPU, or kNoCpu.
  Cpu Run() {
    if (mixed_) task_.queue->Track(task_);
    const Cpu previous = task_.home->cpu();
    if (Suits(target_)) return target_;
    if (previous != target_ && Suits(previous)) return previous;
    const Cpu recent = std::exchange(task_.recent_cpu, previous);
    if (recent != kNoCpu && Suits(recent)) return recent;

    if (mixed_) return ScanForCapacity();
    if (system_.domains().has_smt() && !cache_.may_have_idle_core && IsUnderCache(previous)) {
      for (const Cpu sibling : system_.domains().Of(previous).core->cpus) {
        if (IsFree(sibling)) return sibling;
      }
    }
    if (cache_.scan_budget == 0) return kNoCpu;
    return cache_.may_have_idle_core ? ScanForIdleCore() : ScanWithinBudget();
  }

 private:
  bool IsUnderCache(Cpu cpu) const { return system_.domains().Of(cpu).cache == &cache_; }
  bool IsFree(Cpu cpu) const { return system_.queue(cpu).free() && task_.MayRunOn(cpu); }
  int64_t CapacityOf(Cpu cpu) const {
    system_.queue(cpu).Refresh();
    return system_.queue(cpu).capacity();
  }
  bool Suits(Cpu cpu) const {
    return IsFree(cpu) && IsUnderCache(cpu) && (!mixed_ || Fits(task_.util(), CapacityOf(cpu)));
  }

  // The first allowed CPU of a domain, from `start` up and wrapping round, for which `stop` holds.
  template <class Stop>
  Cpu Scan(const Domain& domain, Cpu start, Stop stop) const {
    auto position = std::ranges::lower_bound(domain.cpus, start);
    for (int left = domain.size(); left > 0; --left, ++position) {
      if (position == domain.cpus.end()) position = domain.cpus.begin();
      if (task_.MayRunOn(*position) && stop(system_.queue(*position))) return *position;
    }
    return kNoCpu;
  }

  Cpu ScanForIdleCore() {
    Cpu first_free = kNoCpu;
    const Cpu on_idle_core = Scan(cache_, target_ + 1, [&](const RunQueue& queue) {
      if (first_free == kNoCpu && queue.free()) first_free = queue.cpu();
      return queue.idle() && queue.IsCoreIdle();
    });
    if (on_idle_core != kNoCpu) return on_idle_core;
    cache_.may_have_idle_core = false;
    return first_free;
  }

  Cpu ScanWithinBudget() const {
    int budget = cache_.scan_budget;
    const Cpu last = Scan(cache_, target_ + 1,
                          [&](const RunQueue& queue) { return queue.free() || --budget == 0; });
    return budget > 0 ? last : kNoCpu;
  }

  Cpu ScanForCapacity() const {
    Cpu largest = kNoCpu;
    const Cpu fitting =
        Scan(system_.domains().MixedAround(target_), target_, [&](const RunQueue& queue) {
          if (!queue.free()) return false;
          const int64_t capacity = CapacityOf(queue.cpu());
          if (largest == kNoCpu || capacity > CapacityOf(largest)) largest = queue.cpu();
          return Fits(task_.util(), capacity);
        });
    return fitting != kNoCpu ? fitting : largest;
  }

  const System& system_;
  Task& task_;
  const Cpu target_;
  Domain& cache_;
  const bool mixed_;
};

}  // namespace

Cpu CpuForWakeUp(const System& system, Task& task, const WakeUp& wake_up) {
  if (task.pinned)
    return task.MayRunOn(task.home->cpu()) ? task.home->cpu() : task.allowed().First();
  if (wake_up.waker != nullptr) CountFlip(*wake_up.waker, task, system.now_ns());

  const Cpu target = ChooseTarget(system, task, wake_up);
  const Cpu found = IdleSearch(system, task, target).Run();
  if (found != kNoCpu) return found;
  const Domain& cache = *system.domains().Of(target).cache;
  system.Explain(task, "found no free CPU near CPU ", target, "; the scan may examine ",
                 cache.scan_budget, " of ", cache.size());
  return NearestAllowedCpu(system, task, target);
}

Cpu NearestAllowedCpu(const System& system, const Task& task, Cpu cpu) {
  if (task.MayRunOn(cpu)) return cpu;
  for (const Cpu neighbour : system.domains().Of(cpu).node->cpus) {
    if (task.MayRunOn(neighbour)) return neighbour;
  }
  return task.allowed().First();
}

bool IsLighterHere(Burden here, Burden previous, int margin_percent, bool sync) {
  // Half the margin goes to the waker's side, whose cache holds what the task was woken to read.
  const int64_t bias_percent = kWholePercent + (margin_percent - kWholePercent) / 2;
  const int64_t cost_here = kWholePercent * here.load * previous.capacity;
  const int64_t cost_there = bias_percent * previous.load * here.capacity;
  return sync ? cost_here <= cost_there : cost_here < cost_there;
}

int ScanBudget(int cpus, int64_t mean_util, int margin_percent) {
  const int64_t padded_util = mean_util * margin_percent;
  const int64_t pressure = padded_util * padded_util / (kWholePercent * kWholePercent * kFullScale);
  return static_cast<int>(cpus * (kFullScale - std::min(kFullScale, pressure)) / kFullScale);
}

}  // namespace plugsched::fair
