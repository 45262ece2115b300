// The tunables and per-task attributes that all four SPA schedulers have.
#pragma once

#include "schedulers/spa/task.h"

namespace plugsched::spa {

// The kernel's number for the level that top shows as PR 0.
inline constexpr int kFirstKernelLevel = 100;

inline constexpr sdk::Setting kTimeSlice{.name = "time_slice",
                                         .help = "the slice of every task, whatever its nice",
                                         .unit = "ms",
                                         .initial = 120,
                                         .min = 1,
                                         .max = 1000,
                                         .original = "time_slice"};

inline constexpr sdk::Setting kPromotionInterval{
    .name = "base_prom_interval",
    .help = "the time between promotions of the runnable tasks",
    .unit = "ms",
    .initial = 180,
    .min = 1,
    .original = "base_prom_interval"};

inline constexpr sdk::Setting kPromotionFloor{
    .name = "promotion_floor",
    .help = "the best level (PR + 100) that promotion reaches; 157 turns it off",
    .unit = "level",
    .initial = kFirstKernelLevel,
    .min = kFirstKernelLevel,
    .max = kFirstKernelLevel + kWorstOrdinaryPriority,
    .original = "promotion_floor"};

inline constexpr sdk::Setting kPromotionScaled{
    .name = "promotion_scaled",
    .help = "promote less often the more tasks there are, as the author intended",
    .type = PS_TUNABLE_FLAG};

inline constexpr sdk::Setting kRoundRobinSlice{.name = "sched_rr_time_slice",
                                               .help = "the quantum of real-time round-robin tasks",
                                               .unit = "ms",
                                               .initial = 100,
                                               .min = 1,
                                               .max = 1000,
                                               .original = "sched_rr_time_slice"};

inline constexpr sdk::Setting kBackgroundMultiplier{
    .name = "bgnd_time_slice_multiplier",
    .help = "how many times longer the slice of a background task is",
    .initial = 1,
    .min = 1,
    .max = 100,
    .original = "bgnd_time_slice_multiplier"};

inline constexpr sdk::Setting kStrictHardCap{
    .name = "strict_hard_cap",
    .help = "enforce cpu_rate_hard_cap; the original's formula lets tasks exceed it",
    .type = PS_TUNABLE_FLAG};

inline constexpr sdk::Setting kSoftCap{
    .name = "cpu_rate_cap",
    .help = "CPU usage above which the task loses priority; 0 makes it a background task",
    .unit = "per mille",
    .initial = kPerMille,
    .max = kPerMille,
    .original = "cpu_rate_cap"};

inline constexpr sdk::Setting kHardCap{
    .name = "cpu_rate_hard_cap",
    .help = "the use of a CPU above which the task is suspended for a while",
    .unit = "per mille",
    .initial = kPerMille,
    .min = 1,
    .max = kPerMille,
    .original = "cpu_rate_hard_cap"};

}  // namespace plugsched::spa
