#include "framework/model/waits.h"

#include <algorithm>

namespace plugsched {
namespace {

// Waits can add up without bound. Capping their ends at this time prevents overflow, and changes
// no result.
constexpr Time kAfterAnyRun = kLongestRun + Duration(1);

// Counts the deadline that was overrun, and one more deadline for each period since.
int64_t DeadlinesPassed(Duration lateness, Duration period) {
  return lateness > Duration(0) ? (lateness + period - Duration(1)) / period : 0;
}

}  // namespace

Devices::Devices(const Workload& workload) {
  for (const DeviceUse& use : workload.devices) {
    devices_.push_back({*std::ranges::find(workload.machine.devices, use.name, &Device::name)});
  }
}

Time Devices::Submit(int device, Duration service, Time now) {
  State& state = devices_[device];
  Time start = now;
  if (std::ssize(state.busy_until) == state.device.depth) {
    start = std::max(now, state.busy_until.top());
    state.busy_until.pop();
  }
  const Time end = std::min(start + TimeFor(service, state.device.speed), kAfterAnyRun);
  state.busy_until.push(end);
  return end;
}

Time& PeriodicTimers::LastDue(Pace& pace, int timer) {
  if (timers_[timer].shared) {
    if (shared_[timer] == kNever) shared_[timer] = pace.started;
    return shared_[timer];
  }
  for (auto& [own, due] : pace.timers) {
    if (own == timer) return due;
  }
  return pace.timers.emplace_back(timer, pace.started).second;
}

Time PeriodicTimers::Advance(Pace& pace, int timer, Duration period, Time now) {
  Time& due = LastDue(pace, timer);
  due = std::min(due + period, kAfterAnyRun);
  const bool catch_up = timers_[timer].catch_up;
  if (period > Duration(0)) {
    // A timer that catches up counts one miss here, and meets each later deadline in a later call.
    const int64_t passed = DeadlinesPassed(now - due, period);
    const int64_t missed = catch_up ? std::min<int64_t>(passed, 1) : passed;
    pace.missed_periods += missed;
    pace.periods += std::max<int64_t>(missed, 1);
  }
  if (!catch_up) due = std::max(due, now);
  return due;
}

void PeriodicTimers::CountOverdue(Pace& pace, Time now) {
  constexpr int kStepsAhead = 64;
  Cursor ahead = pace.cursor;
  for (int count = 0; count < kStepsAhead; ++count) {
    const Step* step = ahead.Next();
    if (step == nullptr) return;
    if (step->action == Action::kStartTimer) Restart(pace, step->object, now);
    if (step->action != Action::kPeriod || step->span.high == Duration(0)) continue;
    const Time due = LastDue(pace, step->object) + step->span.high;
    const int64_t missed = DeadlinesPassed(now - due, step->span.high);
    pace.missed_periods += missed;
    pace.periods += missed;
    return;
  }
}

}  // namespace plugsched
