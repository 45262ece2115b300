// The tunables that 4BSD and ULE share.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/clocks.h"
#include "schedulers/freebsd/priorities.h"

namespace plugsched::freebsd {

inline constexpr int64_t kStatTickMicroseconds = 1'000'000 / kClocks.stat_hz;
inline constexpr int64_t kDefaultSliceTicks = kClocks.stat_hz / 10;
inline constexpr int64_t kLongestSliceTicks = 1'000'000;

struct CommonTunables {
  explicit CommonTunables(const sdk::Services& plugin) : services(plugin) {}

  bool is_13() const { return profile.value() == 13; }
  const Bands& bands() const { return bands_; }

  // Updates what follows from a tunable. `slice` and `quantum` are two views of one number.
  void Reconcile(const int64_t* changed) {
    bands_ = is_13() ? kBands13 : kBands14;
    if (quantum.Is(changed)) {
      const int64_t nearest = (quantum.value() + kStatTickMicroseconds / 2) / kStatTickMicroseconds;
      slice.Set(std::max<int64_t>(1, nearest));
    }
    quantum.Set(slice.value() * kStatTickMicroseconds);
  }

  // Whether the thread's waker names a priority, as those of select and poll do.
  bool IsPolling(const sdk::Task& thread) const {
    return poll_waits.enabled() &&
           (thread.sleep_kind() == PS_SLEEP_PIPE || thread.sleep_kind() == PS_SLEEP_SOCKET);
  }

  sdk::Services services;
  sdk::Tunable profile{services,
                       {.name = "profile",
                        .help = "FreeBSD release to follow",
                        .initial = 14,
                        .min = 13,
                        .max = 14}};
  sdk::Tunable slice{services,
                     {.name = "slice",
                      .help = "length of a full slice, at 127 stat ticks a second",
                      .unit = "stat ticks",
                      .initial = kDefaultSliceTicks,
                      .min = 1,
                      .max = kLongestSliceTicks,
                      .original = "kern.sched.slice"}};
  sdk::Tunable quantum{services,
                       {.name = "quantum",
                        .help = "the slice as a time, rounded to whole stat ticks",
                        .unit = "us",
                        .initial = kDefaultSliceTicks * kStatTickMicroseconds,
                        .min = 1,
                        .max = kLongestSliceTicks * kStatTickMicroseconds,
                        .original = "kern.sched.quantum"}};
  sdk::Tunable poll_waits{
      services,
      {.name = "poll_waits",
       .help = "treat pipe and socket waits as poll(2), whose waker boosts the sleeper",
       .type = PS_TUNABLE_FLAG}};

 private:
  Bands bands_ = kBands14;
};

}  // namespace plugsched::freebsd
