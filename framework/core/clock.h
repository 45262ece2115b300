// The time and the tick count. Ticks that nobody needs are counted without being visited.
#pragma once

#include "framework/model/time.h"
#include "plugsched/abi.h"
#include "plugsched/sdk/ticks.h"

namespace plugsched {

class Clock {
 public:
  explicit Clock(int hz) : view_{.size = sizeof(ps_clock), .hz = hz} { SetTickRate(hz); }

  const ps_clock& view() const { return view_; }
  Time now() const { return Time(view_.now_ns); }
  Time next_tick() const { return next_tick_; }

  void SetTickRate(int ticks_per_second) {
    rate_ = ticks_per_second;
    SetTicks(sdk::TicksUntil(view_.ticked_until_ns, rate_));
  }

  // Moves to the start of a later instant, before its tick.
  void AdvanceTo(Time time) {
    view_.now_ns = time.count();
    view_.ticked_until_ns = time.count() - 1;
    if (next_tick_ < time) SetTicks(sdk::TicksUntil(view_.ticked_until_ns, rate_));
  }

  // Passes the tick's place in this instant. Returns whether a tick falls there.
  bool PassTick() {
    view_.ticked_until_ns = view_.now_ns;
    if (next_tick_ != now()) return false;
    SetTicks(view_.ticks + 1);
    return true;
  }

 private:
  void SetTicks(int64_t ticks) {
    view_.ticks = ticks;
    next_tick_ = Time(sdk::TimeOfTick(ticks + 1, rate_));
  }

  ps_clock view_;
  int rate_ = 0;
  Time next_tick_{};
};

}  // namespace plugsched
