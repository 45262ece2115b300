// The time and the tick count. Ticks that nobody needs are counted without being visited.
//
// A plugin's clock starts at 0 with its instance, so that one which takes over in mid-run has no
// past to catch up with.
#pragma once

#include <algorithm>

#include "framework/model/time.h"
#include "plugsched/abi.h"
#include "plugsched/sdk/ticks.h"

namespace plugsched {

class Clock {
 public:
  explicit Clock(int hz) : view_{.size = sizeof(ps_clock), .hz = hz} { Restart(); }

  const ps_clock& view() const { return view_; }
  Time now() const { return now_; }
  Time next_tick() const { return next_tick_; }

  // A time on the plugin's clock as one of the run, and not in the past.
  Time FromPlugin(int64_t time_ns) const {
    return origin_ + Duration(std::clamp(time_ns, view_.now_ns, 2 * kLongestRun.count()));
  }

  // For a new instance.
  void Restart() {
    origin_ = now_;
    view_.now_ns = 0;
    view_.ticked_until_ns = 0;
    SetTickRate(view_.hz);
  }

  void SetTickRate(int ticks_per_second) {
    rate_ = ticks_per_second;
    even_period_ = Duration(sdk::kSecond % rate_ == 0 ? sdk::kSecond / rate_ : 0);
    SetTicks(sdk::TicksUntil(view_.ticked_until_ns, rate_));
  }

  // Moves to the start of a later instant, before its tick.
  void AdvanceTo(Time time) {
    now_ = time;
    view_.now_ns = (time - origin_).count();
    view_.ticked_until_ns = view_.now_ns - 1;
    if (next_tick_ < time) SetTicks(sdk::TicksUntil(view_.ticked_until_ns, rate_));
  }

  // Passes the tick's place in this instant. Returns whether a tick falls there.
  bool PassTick() {
    view_.ticked_until_ns = view_.now_ns;
    if (next_tick_ != now_) return false;
    if (even_period_ > Duration(0)) {
      ++view_.ticks;
      next_tick_ += even_period_;
    } else {
      SetTicks(view_.ticks + 1);
    }
    return true;
  }

 private:
  void SetTicks(int64_t ticks) {
    view_.ticks = ticks;
    next_tick_ = origin_ + Duration(sdk::TimeOfTick(ticks + 1, rate_));
  }

  ps_clock view_;
  Time now_{};
  Time origin_{};
  int rate_ = 0;
  Duration even_period_{};  // 0 unless every tick is as long as the others
  Time next_tick_{};
};

}  // namespace plugsched
