// ULE's sysctls.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/common_tunables.h"
#include "schedulers/ule/formulas.h"

namespace plugsched::ule {

// What a search for a CPU adds to loads, in 256ths of a thread. Noise is less than the given power
// of two.
struct SearchWeights {
  int preferred_bonus;
  int least_noise;
  int most_noise;
};

inline constexpr SearchWeights kWeights13{
    .preferred_bonus = 64, .least_noise = 32, .most_noise = 32};
inline constexpr SearchWeights kWeights14{
    .preferred_bonus = 128, .least_noise = 128, .most_noise = 256};

struct Tunables : freebsd::CommonTunables {
  // With this many other threads on a CPU, slices have shrunk to their minimum.
  static constexpr int64_t kCrowd = 6;
  static constexpr int kDefaultThreshold = 30;

  using CommonTunables::CommonTunables;

  void Apply(const int64_t* changed) {
    Reconcile(changed);
    scale = PriorityScale(is_13(), static_cast<int>(interact.value()));
    if (profile.Is(changed)) {
      weights = is_13() ? kWeights13 : kWeights14;
      preempt_thresh.Set(bands().kernel);
      static_boost.Set(scale.best_batch());
    }
    // As in the original, writing `slice` leaves the minimum where it was.
    if (quantum.Is(changed)) min_slice = slice.value() / kCrowd;
  }

  // In stat ticks, for a thread that shares its CPU with `others`.
  int64_t SliceLength(int64_t others) const {
    if (others <= 1) return slice.value();
    return others >= kCrowd ? min_slice : slice.value() / others;
  }

  bool PreemptsHard(int priority, int running_priority) const {
    return running_priority >= freebsd::kBestIdleClassPriority ||
           (preempt_thresh.enabled() && priority <= preempt_thresh.value());
  }

  PriorityScale scale{false, kDefaultThreshold};
  SearchWeights weights = kWeights14;
  int64_t min_slice = freebsd::kDefaultSliceTicks / kCrowd;  // stat ticks

  sdk::Tunable interact{services,
                        {.name = "interact",
                         .help = "a thread is interactive while its score plus nice is below this",
                         .initial = kDefaultThreshold,
                         .max = 1000,
                         .original = "kern.sched.interact"}};
  sdk::Tunable preempt_thresh{
      services,
      {.name = "preempt_thresh",
       .help = "worst priority that preempts hard; 0 for none, 255 for full preemption",
       .initial = freebsd::kBands14.kernel,
       .max = freebsd::kIdleThreadPriority,
       .original = "kern.sched.preempt_thresh"}};
  sdk::Tunable static_boost{
      services,
      {.name = "static_boost",
       .help = "priority given to sleepers; 0 for no boost, 1 for the call's sleep priority",
       .initial = scale.best_batch(),
       .max = freebsd::kIdleThreadPriority,
       .original = "kern.sched.static_boost"}};
  sdk::Tunable affinity{services,
                        {.name = "affinity",
                         .help = "how long a thread stays cache-warm, per cache level",
                         .unit = "ms",
                         .initial = 1,
                         .original = "kern.sched.affinity"}};
  sdk::Tunable balance{services,
                       {.name = "balance",
                        .help = "run the periodic balancer",
                        .type = PS_TUNABLE_FLAG,
                        .initial = 1,
                        .original = "kern.sched.balance"}};
  sdk::Tunable balance_interval{services,
                                {.name = "balance_interval",
                                 .help = "mean time between passes of the balancer",
                                 .unit = "stat ticks",
                                 .initial = freebsd::kClocks.stat_hz,
                                 .min = 1,
                                 .original = "kern.sched.balance_interval"}};
  sdk::Tunable steal_idle{services,
                          {.name = "steal_idle",
                           .help = "let a CPU that runs out of work steal a thread",
                           .type = PS_TUNABLE_FLAG,
                           .initial = 1,
                           .original = "kern.sched.steal_idle"}};
  sdk::Tunable steal_thresh{services,
                            {.name = "steal_thresh",
                             .help = "least load of a CPU that may be stolen from",
                             .unit = "threads",
                             .initial = 2,
                             .original = "kern.sched.steal_thresh"}};
  sdk::Tunable trysteal_limit{services,
                              {.name = "trysteal_limit",
                               .help = "topology levels searched to steal during a switch",
                               .unit = "levels",
                               .initial = 2,
                               .original = "kern.sched.trysteal_limit"}};
  sdk::Tunable always_steal{services,
                            {.name = "always_steal",
                             .help = "keep trying to steal, however long a CPU has been idle",
                             .type = PS_TUNABLE_FLAG,
                             .original = "kern.sched.always_steal"}};
  sdk::Tunable random_push{
      services,
      {.name = "random_push",
       .help = "not in FreeBSD: when all CPUs are busy, move a hog at random once a second",
       .type = PS_TUNABLE_FLAG}};
};

}  // namespace plugsched::ule
