#include "framework/trace/thread_past.h"

#include <algorithm>

namespace plugsched {

ThreadPast::ThreadPast(const RecordedThread& thread) : thread_(thread) {
  Duration run{};
  for (const Stint& stint : thread.stints) {
    run_before_.push_back(run);
    run += stint.end - stint.start;
  }
  for (const ThreadAction& action : thread.actions) {
    if (action.slept > Duration(0)) sleeps_.push_back({action.time - action.slept, action.time});
  }
  if (!thread.runnable_at_end) sleeps_.push_back({thread.end, kNever});
}

Duration ThreadPast::RunBefore(Time time) const {
  const auto later = std::ranges::upper_bound(thread_.stints, time, {}, &Stint::start);
  if (later == thread_.stints.begin()) return {};
  const Stint& stint = later[-1];
  return run_before_[later - thread_.stints.begin() - 1] + std::min(time, stint.end) - stint.start;
}

Stint ThreadPast::StintFrom(Time time) const {
  const auto stint = std::ranges::upper_bound(thread_.stints, time, {}, &Stint::end);
  return stint != thread_.stints.end() ? *stint : Stint{kNever, kNever};
}

Time ThreadPast::LastRanBy(Time time) const {
  const auto later = std::ranges::lower_bound(thread_.stints, time, {}, &Stint::start);
  return later != thread_.stints.begin() ? std::min(time, later[-1].end) : Time::min();
}

bool ThreadPast::WasActive(Time from, Time until) const {
  if (until < thread_.start) return false;
  const auto later = std::ranges::upper_bound(sleeps_, from, {}, &Stint::start);
  return later == sleeps_.begin() || later[-1].end <= until;
}

bool ThreadPast::FellAsleep(Time from, Time until) const {
  const auto later = std::ranges::upper_bound(sleeps_, from, {}, &Stint::start);
  return later != sleeps_.end() && later->start <= until;
}

}  // namespace plugsched
