// The RunQueue methods that every wake-up, pick and sleep calls. They are defined in a header so
// that they can be inlined. run_queue.h includes this file.
#pragma once

#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

// A difference in util that is too small to act on: about 1%.
inline constexpr int64_t kUtilNoise = 10;
// An estimate closes this fraction of the gap down to the real util at each sleep.
inline constexpr int64_t kEstimateInertia = 4;

inline void RunQueue::AdvanceAverages() {
  const int64_t clock_ns = TrackingClock();
  stale_at_ns_ = system_.now_ns() + Averages::NsLeftInPeriod(clock_ns);
  if (taken_ || realtime_averages_.util_sum() != 0) {
    realtime_averages_.Advance(clock_ns, {.running = taken_});
    capacity_ = std::max<int64_t>(1, full_capacity_ - realtime_averages_.util());
  }
  averages_.Advance(clock_ns, {total_weight_, members() - delayed_members_, current_ != nullptr});
}

inline void RunQueue::ReviseEstimate(Task& blocked) const {
  const int64_t util = blocked.averages.util();
  int64_t& estimate = blocked.util_estimate;
  const bool starved =
      system_.dialect().spares_starved_estimates && blocked.averages.runnable() > util + kUtilNoise;
  if (util >= estimate) {
    estimate = util;
  } else if (estimate - util >= kUtilNoise && !starved) {
    estimate = ((kEstimateInertia - 1) * estimate + util) / kEstimateInertia;
  }
}

inline void RunQueue::Count(const Task& task, int sign) {
  total_weight_ += sign * task.weight.value();
  if (task.idle_policy) idle_policy_members_ += sign;
  if (task.pinned) pinned_members_ += sign;
  if (task.delayed) {
    delayed_members_ += sign;
  } else {
    estimates_ += sign * task.util_estimate;
  }
}

inline void RunQueue::ReviewCrowding() {
  const bool crowded =
      (members() > pinned_members_ && (members() > 1 || taken_)) || misfit_load_ != 0;
  if (crowded == crowded_) return;
  crowded_ = crowded;
  for (Domain* domain = place_.cpu->parent; domain != nullptr; domain = domain->parent) {
    domain->crowded_cpus += crowded ? 1 : -1;
  }
}

inline void RunQueue::Add(Task& task) {
  Track(task);
  task.standing = Standing::kMember;
  members_.PushBack(task);
  Count(task, 1);
  if (tasks() == 2) system_.domains().root().overload = true;
  ReviewCrowding();
}

inline void RunQueue::Remove(Task& task, Standing standing) {
  Track(task);
  if (&task == current_) {
    task.last_ran_ns = system_.now_ns();
    current_ = nullptr;
  }
  task.standing = standing;
  members_.Unlink(task);
  Count(task, -1);
  ReviewCrowding();
}

inline void RunQueue::SetCurrent(Task* task) {
  // To the CPU's own averages, one running task is like another.
  if (current_ == nullptr || task == nullptr) Track();
  if (current_ != nullptr) {
    TrackOnly(*current_);
    current_->last_ran_ns = system_.now_ns();
  }
  if (task != nullptr) TrackOnly(*task);
  current_ = task;
  charged_ns_ = system_.now_ns();
}

inline void RunQueue::SetDelayed(Task& member, bool delayed) {
  Track(member);
  Count(member, -1);
  member.delayed = delayed;
  Count(member, 1);
}

inline RunQueue::Contest RunQueue::ContestFor(const Task& task) const {
  if (taken_) {
    system_.Explain(task, "waits on CPU ", cpu_, ", which the real-time class has taken");
  } else if (current_ == nullptr || info_.pending_pick != 0) {
    if (info_.pending_pick == 0) Reschedule();
    if (members() > 1) {
      system_.Explain(task, "one of ", members(), " tasks on CPU ", cpu_, ", about to pick");
    }
  } else if (current_->idle_policy && !task.idle_policy) {
    return Contest::kOutranks;
  } else if (task.policy() != PS_POLICY_NORMAL) {
    system_.Explain(task, "waits behind ", current_->name(),
                    ": batch and idle tasks never preempt");
  } else {
    return Contest::kOpen;
  }
  return Contest::kNone;
}

inline void RunQueue::SetBusy(bool busy) {
  if (busy == busy_) return;
  busy_ = busy;
  changed_over_ns_ = system_.now_ns();
  if (full_capacity_ != kFullScale) stale_at_ns_ = 0;  // its clock may have jumped
  Domain& cache = *place_.cache;
  cache.busy_cpus += busy ? 1 : -1;
  if (!busy && system_.domains().has_smt() && !cache.may_have_idle_core) {
    cache.may_have_idle_core = IsCoreIdle();
  }
}

inline void RunQueue::EndPick() {
  picking_ = false;
  if (current_ != nullptr && current_ != members_.back()) MakeYoungest(*current_);
  SetBusy(current_ != nullptr);
  ReviewMisfit();
}

}  // namespace plugsched::fair
