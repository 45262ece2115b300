// The tunables of ule2003: the snapshot to follow, the original's two sysctls, and a switch for
// each way of moving threads between CPUs.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/ule2003/thread.h"

namespace plugsched::ule2003 {

enum class Snapshot : uint8_t { kJanuary, kJune, kNovember };
enum class Placement : uint8_t { kParent, kLeastLoaded, kCpuZero };

class Tunables {
  // Derived from hz but counted in stat ticks, so slices are shorter than their author meant.
  static constexpr int64_t kShortestSlice = kHz / 100;
  static constexpr int64_t kEarlyLongestSlice = kHz / 10;
  static constexpr int64_t kNovemberLongestSlice = kHz / 7;
  static constexpr int64_t kSliceLimit = 1'000'000;

  sdk::Services services_;
  bool push_given_ = false;
  bool hand_off_given_ = false;
  bool slice_max_given_ = false;

 public:
  explicit Tunables(const sdk::Services& services) : services_(services) {}

  bool Is(Snapshot wanted) const { return snapshot.value() == static_cast<int64_t>(wanted); }

  // A snapshot brings its own defaults, but leaves alone what the user has set.
  void Apply(const int64_t* changed) {
    push_given_ = push_given_ || push.Is(changed);
    hand_off_given_ = hand_off_given_ || hand_off.Is(changed);
    slice_max_given_ = slice_max_given_ || slice_max.Is(changed);
    const bool november = Is(Snapshot::kNovember);
    if (!push_given_) push.Set(Is(Snapshot::kJanuary) ? 0 : 1);
    if (!hand_off_given_) hand_off.Set(november ? 1 : 0);
    if (!slice_max_given_) slice_max.Set(november ? kNovemberLongestSlice : kEarlyLongestSlice);
  }

  sdk::Tunable snapshot{services_,
                        {.name = "snapshot",
                         .help = "the month of 2003 to follow",
                         .type = PS_TUNABLE_CHOICE,
                         .choices = "january,june,november",
                         .initial = static_cast<int64_t>(Snapshot::kNovember)}};
  sdk::Tunable pull{services_,
                    {.name = "pull",
                     .help = "a CPU with nothing to run takes a thread from the most loaded one",
                     .type = PS_TUNABLE_FLAG,
                     .initial = 1}};
  sdk::Tunable push{services_,
                    {.name = "push",
                     .help = "each second, even out the most and least loaded CPUs; off in january",
                     .type = PS_TUNABLE_FLAG,
                     .initial = 1}};
  sdk::Tunable hand_off{
      services_,
      {.name = "hand_off",
       .help = "a busy CPU hands a newly queued thread to an idle CPU; on in november",
       .type = PS_TUNABLE_FLAG,
       .initial = 1}};
  sdk::Tunable placement{services_,
                         {.name = "placement",
                          .help = "the home CPU of a new thread",
                          .type = PS_TUNABLE_CHOICE,
                          .choices = "parent,least_loaded,cpu0"}};
  sdk::Tunable slice_min{services_,
                         {.name = "slice_min",
                          .help = "slice of an interactive thread, at 128 stat ticks a second",
                          .unit = "stat ticks",
                          .initial = kShortestSlice,
                          .min = 1,
                          .max = kSliceLimit,
                          .original = "kern.sched.slice_min"}};
  sdk::Tunable slice_max{services_,
                         {.name = "slice_max",
                          .help = "slice of the hog with the lowest nice; 10 before november",
                          .unit = "stat ticks",
                          .initial = kNovemberLongestSlice,
                          .min = 1,
                          .max = kSliceLimit,
                          .original = "kern.sched.slice_max"}};
};

}  // namespace plugsched::ule2003
