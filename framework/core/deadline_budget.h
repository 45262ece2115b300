// The budget of a constant bandwidth server: a deadline task, or a CPU's fair server.
#pragma once

#include <algorithm>
#include <cstdint>

#include "framework/model/task.h"

namespace plugsched {

// Linux compares bandwidths as fixed-point fractions of a CPU, with this many fractional bits.
inline constexpr int kBandwidthBits = 20;

constexpr int64_t BandwidthOf(Duration runtime, Duration period) {
  return (runtime.count() << kBandwidthBits) / period.count();
}

// The CPU time that is left before an absolute deadline. It is negative after an overrun.
struct DeadlineBudget {
  enum class WakeUp : uint8_t { kContinues, kStartsAfresh, kMustWait };

  bool exhausted() const { return left <= Duration(0); }
  Time next_period() const { return deadline - reservation.deadline + reservation.period; }

  void StartAfresh(Time now) {
    deadline = now + reservation.deadline;
    left = reservation.runtime;
  }

  // Gives up what is left, but not a debt.
  void Discard() { left = std::min(left, Duration(0)); }

  // An overrun is paid for by skipping whole periods.
  void Replenish(Time now) {
    const int64_t periods = exhausted() ? -left / reservation.runtime + 1 : 0;
    left += periods * reservation.runtime;
    deadline += periods * reservation.period;
    if (deadline < now) StartAfresh(now);
  }

  // Keeps a sleeper from using more than its bandwidth. A `constrained` sleeper, whose deadline is
  // shorter than its period, never gets a new deadline before its next period.
  WakeUp OnWakeUp(Time now, bool constrained) {
    if (constrained && deadline < now && now < next_period()) {
      Discard();
      return WakeUp::kMustWait;
    }
    if (deadline >= now && !IsTooDense(now)) return WakeUp::kContinues;
    if (deadline < now || !constrained) {
      StartAfresh(now);
      return WakeUp::kStartsAfresh;
    }
    const int64_t density = BandwidthOf(reservation.runtime, reservation.deadline);
    left = Duration(density * std::min(deadline - now, reservation.deadline).count() >>
                    kBandwidthBits);
    return WakeUp::kContinues;
  }

  // Whether using all that is left before the deadline would exceed the reserved rate.
  bool IsTooDense(Time now) const {
    constexpr int kDroppedBits = 10;  // so that the products fit
    const auto coarse = [](Duration length) { return length.count() >> kDroppedBits; };
    return coarse(reservation.deadline) * coarse(left) >
           coarse(deadline - now) * coarse(reservation.runtime);
  }

  Reservation reservation;  // a task's own, or one that it has inherited through a lock
  Duration left{};
  Time deadline{};
};

// What the deadline class keeps for each of its tasks.
struct DeadlineTask {
  DeadlineBudget budget;
  Time charged_until{};
  uint64_t replenish_timer = 0;  // its serial number while the task is throttled, else 0
  bool boosted = false;          // it has a lender's reservation, and is never throttled
  bool slept = false;
};

}  // namespace plugsched
