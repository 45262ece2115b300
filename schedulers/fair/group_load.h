// The load statistics of a group of CPUs, and the class that says how busy the group is.
#pragma once

#include <algorithm>
#include <cstdint>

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

struct GroupLoad {
  void Add(RunQueue& queue) {
    AddCapacityOf(queue);
    overload |= queue.NeedsRelief();
    idle_cpus += queue.idle() ? 1 : 0;
    tasks += queue.tasks();
    members += queue.members();
    load += queue.load();
    util += queue.util();
    runnable += queue.averages().runnable();
    misfit_load = std::max(misfit_load, queue.misfit_load());
  }

  // A CPU whose tasks are left out of a pass still counts towards the size of its group.
  void AddCapacityOf(RunQueue& queue) {
    queue.Refresh();
    ++cpus;
    capacity += queue.capacity();
  }

  // Sets `rank`, once the CPUs have been added.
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
  bool overload = false;  // some CPU has two tasks, or a misfit
  int cpus = 0;
  int idle_cpus = 0;
  int tasks = 0;  // members and real-time tasks
  int members = 0;
  int64_t capacity = 0;
  int64_t load = 0;
  int64_t util = 0;
  int64_t runnable = 0;
  int64_t misfit_load = 0;
};

}  // namespace plugsched::fair
