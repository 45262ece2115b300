// The arithmetic of the soft cap and the hard cap, which limit a task's use of the CPU.
#pragma once

#include <cstdint>

#include "schedulers/spa/task.h"

namespace plugsched::spa {

// The priority of a task whose usage is above its soft cap. As in the original it slopes the wrong
// way: a task just over the cap is at the worst level, and one far over it fares better.
constexpr int PriorityOverSoftCap(int nice, Proportion soft_cap, Proportion usage) {
  const int levels = kWorstOrdinaryPriority - (linux26::StaticPriority(nice) + kBonusLevels);
  return kWorstOrdinaryPriority - static_cast<int>((kOne - Ratio(soft_cap, usage)) * levels / kOne);
}

// How long a task whose usage is above its hard cap is suspended. The original's formula does not
// hold the cap: a lone hog with a cap of h settles near 2h / (1 + h).
constexpr int64_t SuspensionTicks(const Statistics& statistics, Proportion hard_cap,
                                  int64_t tick_ns) {
  const int64_t ticks_per_cycle =
      (statistics.cpu_ns + kCyclesRemembered / 2) / kCyclesRemembered / tick_ns;
  return static_cast<int64_t>(Wide{ticks_per_cycle} * (statistics.usage - hard_cap) * kOne /
                              (Wide{statistics.usage} * hard_cap));
}

// A formula that does: the time that brings the task's record down to its cap. It may be negative.
constexpr int64_t StrictSuspensionTicks(const Statistics& statistics, Proportion hard_cap,
                                        int64_t tick_ns) {
  const Wide allowed_in_ns = Wide{statistics.cpu_ns} * kOne / hard_cap;
  return static_cast<int64_t>((allowed_in_ns - statistics.total_ns()) / tick_ns);
}

}  // namespace plugsched::spa
