// 4BSD's sysctls and build options.
#pragma once

#include "plugsched/sdk.h"
#include "schedulers/freebsd/common_tunables.h"

namespace plugsched::bsd {

struct Tunables : freebsd::CommonTunables {
  using CommonTunables::CommonTunables;

  bool wakes_idle_cpus() const {
    return wakeup.enabled() && (wakeup_by_mask.enabled() || wakeup_by_loop.enabled());
  }

  sdk::Tunable runq_fuzz{
      services,
      {.name = "runq_fuzz",
       .help = "how many of the best queued threads a CPU checks for one that last ran on it",
       .unit = "threads",
       .initial = 1,
       .original = "kern.sched.runq_fuzz"}};
  sdk::Tunable wakeup{services,
                      {.name = "ipiwakeup.enabled",
                       .help = "wake idle CPUs for new work; otherwise they find it at a tick",
                       .type = PS_TUNABLE_FLAG,
                       .initial = 1,
                       .original = "kern.sched.ipiwakeup.enabled"}};
  sdk::Tunable wakeup_by_mask{services,
                              {.name = "ipiwakeup.usemask",
                               .help = "find idle CPUs in a mask; waking needs this or useloop",
                               .type = PS_TUNABLE_FLAG,
                               .initial = 1,
                               .original = "kern.sched.ipiwakeup.usemask"}};
  sdk::Tunable wakeup_by_loop{services,
                              {.name = "ipiwakeup.useloop",
                               .help = "find idle CPUs by a loop; waking needs this or usemask",
                               .type = PS_TUNABLE_FLAG,
                               .original = "kern.sched.ipiwakeup.useloop"}};
  sdk::Tunable full_preemption{
      services,
      {.name = "full_preemption",
       .help = "make local preemptions hard: the preempted thread goes to the head of its list",
       .type = PS_TUNABLE_FLAG,
       .original = "options FULL_PREEMPTION"}};
  sdk::Tunable form_2003{
      services,
      {.name = "form_2003",
       .help = "use 2003's priority bands and clocks; reschedule every 100 ms, without slices",
       .type = PS_TUNABLE_FLAG}};
};

}  // namespace plugsched::bsd
