// The load statistics of a group of CPUs, and the class that says how busy the group is.
//
// Linux adds up the figures of a group's CPUs whenever it needs them. Here each domain keeps its
// sums until they are stale, which happens in two ways. A CPU invalidates the sums of the domains
// around it when its tasks change. The sums also expire when one of their CPUs reaches a new
// load-tracking period, so each CPU is refreshed at the same moments as if it were always visited.
#pragma once

#include <cstdint>

#include "schedulers/fair/load_sums.h"
#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

inline constexpr int64_t kWholePercent = 100;

// From the least busy to the busiest.
enum class GroupClass : uint8_t {
  kSpare,
  kFull,
  kMisfit,      // it runs a task that needs a larger CPU
  kSharedCore,  // it is one core with several tasks, seen from an idle CPU
  kPinned,      // affinity kept it from being evened out
  kOverloaded
};

// The core gives no notice when the number of real-time tasks on a taken CPU changes, so call this
// before reading the sums of the groups of `domain`.
void ReviewTakenCpus(const System& system, const Domain& domain);

// Adds up a domain's sums again, and those of its groups that are stale.
void UpdateSums(const System& system, const Domain& domain);

inline const LoadSums& SumsOf(const System& system, const Domain& domain) {
  if (system.now_ns() >= domain.sums_stale_at_ns) UpdateSums(system, domain);
  return domain.sums;
}

struct GroupLoad : LoadSums {
  // Sets `rank`, once the sums are complete.
  void Classify(bool counts_misfits, bool counts_shared_cores) {
    const Domain& domain = *group->parent;
    const int64_t excess_util = util * domain.margin_percent - kWholePercent * capacity;
    const bool contended = kWholePercent * runnable > domain.margin_percent * capacity;
    if (tasks > cpus && (excess_util > 0 || contended)) {
      rank = GroupClass::kOverloaded;
    } else if (group->pinned) {
      rank = GroupClass::kPinned;
    } else if (counts_shared_cores && group->level == Domain::Level::kCore && members > 1) {
      rank = GroupClass::kSharedCore;
    } else if (counts_misfits && misfit_load != 0) {
      rank = GroupClass::kMisfit;
    } else if (tasks >= cpus && (excess_util >= 0 || contended)) {
      rank = GroupClass::kFull;
    } else {
      rank = GroupClass::kSpare;
    }
  }

  int64_t MeanLoad() const { return kFullScale * load / capacity; }

  const Domain* group = nullptr;
  GroupClass rank = GroupClass::kSpare;
};

}  // namespace plugsched::fair
