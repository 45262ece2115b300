// The tunables of EEVDF, and its per-task slice attribute.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/fair/scaling.h"
#include "schedulers/fair/system.h"

namespace plugsched::eevdf {

using fair::Feature;

struct Tunables {
  static constexpr int64_t kLongestSliceRequestNs = int64_t{500} * 3600 * sdk::kSecond;

  explicit Tunables(const sdk::Services& core) : services(core) {}

  void Update(const int64_t* changed) { base_slice.Update(changed); }

  sdk::Services services;
  fair::Scaling scaling{services};
  fair::ScaledLength base_slice{services,
                                scaling,
                                {.name = "base_slice_ns",
                                 .help = "the slice of a task that has not chosen its own",
                                 .initial = 700 * sdk::kMicrosecond,
                                 .min = 1,
                                 .original = "/sys/kernel/debug/sched/base_slice_ns"}};
  sdk::Attribute slice{
      services,
      {.name = "slice",
       .help = "the task's own slice, clamped to 100us..100ms; 0 for the base slice",
       .type = PS_TUNABLE_DURATION,
       .max = kLongestSliceRequestNs,
       .original = "sched_attr.sched_runtime"}};

  sdk::Tunable place_lag{
      services, Feature("place_lag", "PLACE_LAG", "a task keeps its lag across a sleep or a move")};
  sdk::Tunable place_deadline_initial{services,
                                      Feature("place_deadline_initial", "PLACE_DEADLINE_INITIAL",
                                              "a new task starts with half a slice")};
  sdk::Tunable place_rel_deadline{
      services, Feature("place_rel_deadline", "PLACE_REL_DEADLINE",
                        "a moved or reniced task keeps the distance to its deadline")};
  sdk::Tunable delay_dequeue{services,
                             Feature("delay_dequeue", "DELAY_DEQUEUE",
                                     "a blocked task with negative lag stays queued until picked")};
  sdk::Tunable delay_zero{
      services, Feature("delay_zero", "DELAY_ZERO", "a delayed task gains no positive lag")};
  sdk::Tunable run_to_parity{
      services, Feature("run_to_parity", "RUN_TO_PARITY",
                        "an eligible task finishes its slice despite earlier deadlines")};
  sdk::Tunable preempt_short{services,
                             Feature("preempt_short", "PREEMPT_SHORT",
                                     "a woken task with a shorter slice may preempt in mid-slice")};
  sdk::Tunable wakeup_preemption{services, Feature("wakeup_preemption", "WAKEUP_PREEMPTION",
                                                   "a woken task may preempt the running one")};
  sdk::Tunable pick_buddy{services,
                          Feature("pick_buddy", "PICK_BUDDY",
                                  "a cgroup whose task has just blocked runs next, if eligible")};
};

}  // namespace plugsched::eevdf
