// The tunables of CFS.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/fair/scaling.h"

namespace plugsched::cfs {

struct Tunables {
  static constexpr int64_t kDefaultCrowdTasks = 8;

  explicit Tunables(const sdk::Services& services)
      : scaling(services),
        latency(services, scaling,
                {.name = "latency_ns",
                 .help = "the period in which each task on a CPU should run once",
                 .initial = 6 * sdk::kMillisecond,
                 .min = 1,
                 .original = "/sys/kernel/debug/sched/latency_ns"}),
        min_granularity(services, scaling,
                        {.name = "min_granularity_ns",
                         .help = "the shortest slice",
                         .initial = 750 * sdk::kMicrosecond,
                         .min = 1,
                         .original = "/sys/kernel/debug/sched/min_granularity_ns"}),
        wakeup_granularity(services, scaling,
                           {.name = "wakeup_granularity_ns",
                            .help = "the vruntime gap that a woken task needs to preempt",
                            .initial = sdk::kMillisecond,
                            .original = "/sys/kernel/debug/sched/wakeup_granularity_ns"}),
        idle_min_granularity(
            services,
            fair::InNanoseconds({.name = "idle_min_granularity_ns",
                                 .help = "the shortest slice of a task of the idle policy",
                                 .initial = 750 * sdk::kMicrosecond,
                                 .min = 1,
                                 .original = "/sys/kernel/debug/sched/idle_min_granularity_ns"})),
        child_runs_first(services, {.name = "sched_child_runs_first",
                                    .help = "a forked child goes ahead of its parent",
                                    .type = PS_TUNABLE_FLAG,
                                    .original = "kernel.sched_child_runs_first"}) {}

  void Update(const int64_t* changed) {
    latency.Update(changed);
    min_granularity.Update(changed);
    wakeup_granularity.Update(changed);
    // Linux leaves the threshold alone when the two lengths themselves are written.
    if (scaling.Is(changed)) {
      crowd_tasks = (latency.value() + min_granularity.value() - 1) / min_granularity.value();
    }
  }

  fair::Scaling scaling;
  fair::ScaledLength latency;
  fair::ScaledLength min_granularity;
  fair::ScaledLength wakeup_granularity;
  sdk::Tunable idle_min_granularity;
  sdk::Tunable child_runs_first;
  int64_t crowd_tasks = kDefaultCrowdTasks;  // with more than this, the period stretches
};

}  // namespace plugsched::cfs
