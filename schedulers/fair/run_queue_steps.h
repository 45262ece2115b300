// The methods of RunQueue and EntityQueue that every wake-up, pick and sleep calls. They are
// defined in a header so that they can be inlined. run_queue.h includes this file.
#pragma once

#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

// A difference in util that is too small to act on: about 1%.
inline constexpr int64_t kUtilNoise = 10;
// An estimate closes this fraction of the gap down to the real util at each sleep.
inline constexpr int64_t kEstimateInertia = 4;

// ---- RunQueue ----

inline void RunQueue::AdvanceAverages(int64_t clock_ns) {
  stale_at_ns_ = clock_.now_ns + Averages::NsLeftInPeriod(clock_ns);
  averages_.Advance(clock_ns, {root_->total_weight(), count_.awake(), current_ != nullptr});
  if (taken_ || realtime_averages_.util_sum() != 0) [[unlikely]]
    AdvanceRealtimeAverages(clock_ns);
}

inline void RunQueue::ReviseEstimate(Task& blocked, const Dialect& dialect) {
  const int64_t util = blocked.averages.util();
  int64_t& estimate = blocked.util_estimate;
  if (util >= estimate) {
    estimate = util;
    return;
  }
  const bool starved =
      dialect.spares_starved_estimates && blocked.averages.runnable() > util + kUtilNoise;
  if (estimate - util >= kUtilNoise && !starved) {
    estimate = ((kEstimateInertia - 1) * estimate + util) / kEstimateInertia;
  }
}

inline void RunQueue::Count(const Task& task, int sign) {
  count_.tasks += sign;
  if (task.idle) [[unlikely]]
    count_.idle += sign;
  if (task.pinned) [[unlikely]]
    count_.pinned += sign;
  if (task.delayed) [[unlikely]] {
    count_.delayed += sign;
  } else {
    estimates_ += sign * task.util_estimate;
  }
  InvalidateSums();
}

inline void RunQueue::CountEstimate(const Task& task, int sign) {
  estimates_ += sign * task.util_estimate;
  InvalidateSums();
}

inline void RunQueue::ReviewCrowding() {
  const bool crowded =
      (members() > count_.pinned && (members() > 1 || taken_)) || misfit_load_ != 0;
  if (crowded != crowded_) [[unlikely]]
    SetCrowded(crowded);
}

inline bool RunQueue::IsContestedBy(const Task& task) const {
  if (taken_) [[unlikely]] {
    system_.Explain(task, "waits on CPU ", cpu_, ", which a real-time or deadline task has taken");
    return false;
  }
  if (info_.pending_pick == 0) {
    if (current_ != nullptr) return true;
    Reschedule();
  }
  if (members() > 1)
    system_.Explain(task, "one of ", members(), " tasks on CPU ", cpu_, ", about to pick");
  return false;
}

inline void RunQueue::SetBusy(bool busy) {
  if (busy == busy_) [[likely]]
    return;
  busy_ = busy;
  changed_over_ns_ = clock_.now_ns;
  if (full_capacity_ != kFullScale) {
    runs_slow_ = busy;
    stale_at_ns_ = 0;  // its clock may have jumped
    InvalidateSums();
  }
  Domain& cache = *place_.cache;
  cache.busy_cpus += busy ? 1 : -1;
  if (!busy && system_.domains().has_smt() && !cache.may_have_idle_core) {
    cache.may_have_idle_core = IsCoreIdle();
  }
}

inline void RunQueue::EndPick() {
  picking_ = false;
  // Only the balancer reads the order, and a machine's only CPU has no use for it.
  if (by_age_.size() > 1 && !solitary_ && current_ != nullptr && current_ != by_age_.back())
    MakeYoungest(*current_);
  SetBusy(current_ != nullptr);
  ReviewMisfit();
}

// ---- EntityQueue ----

inline int64_t EntityQueue::TotalWeightWith(const Entity& entity) const {
  if (entity.member()) [[likely]]
    return total_weight_;
  return flat_ ? total_weight_ + entity.weight.value()
               : Weight::Coarse(fine_weight_ + entity.weight.fine());
}

// Most callers know the task's input, and a constant saves most of the arithmetic.
inline void EntityQueue::TrackInFlatQueue(Task& task, int64_t clock_ns,
                                          const Averages::Input& input) {
  if (!task.averages.IsAt(clock_ns)) task.averages.Advance(clock_ns, input, task.weight.value());
}

inline void EntityQueue::Track(Entity& entity) {
  if (!flat_) [[unlikely]]
    return TrackNested(entity);
  const int64_t clock_ns = run_queue_.TrackingClock();
  TrackInFlatQueue(entity, clock_ns,
                   {.load = entity.member() ? 1 : 0,
                    .runnable = entity.member() && !entity.delayed ? 1 : 0,
                    .running = &entity == current_});
  run_queue_.Track(clock_ns);
}

inline void EntityQueue::CountMember(const Entity& entity, int sign) {
  members_ += sign;
  total_weight_ += sign * entity.weight.value();
  if (entity.idle) [[unlikely]]
    idle_members_ += sign;
}

inline void EntityQueue::Add(Entity& entity) {
  if (!flat_) [[unlikely]]
    return AddNested(entity);
  RunQueue& cpu = run_queue_;
  const int64_t clock_ns = cpu.TrackingClock();
  TrackInFlatQueue(entity, clock_ns, {});
  cpu.Track(clock_ns);
  entity.standing = Standing::kMember;
  cpu.by_age_.PushBack(entity);
  CountMember(entity, 1);
  cpu.Count(entity, 1);
  if (cpu.tasks() < 2) return;  // a lone task crowds nobody
  if (cpu.tasks() == 2) system_.domains().root().overload = true;
  cpu.ReviewCrowding();
}

inline void EntityQueue::Remove(Entity& entity, Standing standing) {
  if (!flat_) [[unlikely]]
    return RemoveNested(entity, standing);
  RunQueue& cpu = run_queue_;
  const int64_t clock_ns = cpu.TrackingClock();
  cpu.Track(clock_ns);
  if (&entity == current_) [[likely]] {
    TrackInFlatQueue(entity, clock_ns, {.load = 1, .runnable = 1, .running = true});
    entity.last_ran_ns = clock_.now_ns;
    cpu.current_ = current_ = nullptr;
  } else {
    TrackInFlatQueue(entity, clock_ns, {.load = 1, .runnable = entity.delayed ? 0 : 1});
  }
  entity.standing = standing;
  cpu.by_age_.Unlink(entity);
  CountMember(entity, -1);
  cpu.Count(entity, -1);
  if (cpu.crowded_) cpu.ReviewCrowding();  // a departure can only end crowding
}

inline void EntityQueue::SetCurrent(Entity* entity) {
  charged_ns_ = clock_.now_ns;
  if (!flat_) [[unlikely]]
    return SetCurrentNested(entity);
  const int64_t clock_ns = run_queue_.TrackingClock();
  // To the CPU's own averages, one running task is like another.
  if (current_ == nullptr || entity == nullptr) run_queue_.Track(clock_ns);
  if (current_ != nullptr) {
    TrackInFlatQueue(*current_, clock_ns, {.load = 1, .runnable = 1, .running = true});
    current_->last_ran_ns = charged_ns_;
  }
  if (entity != nullptr) TrackInFlatQueue(*entity, clock_ns, {.load = 1, .runnable = 1});
  run_queue_.current_ = current_ = entity;
}

inline void EntityQueue::SetDelayed(Entity& member, bool delayed) {
  if (!flat_) [[unlikely]]
    return SetDelayedNested(member, delayed);
  Track(member);
  run_queue_.Count(member, -1);
  member.delayed = delayed;
  run_queue_.Count(member, 1);
}

inline EntityQueue::Contest EntityQueue::ContestFor(const Task& task, const Entity& entity,
                                                    const Dialect& dialect) const {
  const Task& running = *run_queue_.current();
  const bool outranks_entity = current_->idle && !entity.idle;
  if (dialect.ranks_entities_first ? outranks_entity : running.idle && !task.idle)
    return Contest::kOutranks;
  if (task.policy() != PS_POLICY_NORMAL) {
    system_.Explain(task, "waits behind ", running.name(), ": batch and idle tasks never preempt");
    return Contest::kNone;
  }
  if (entity.idle && !current_->idle) {
    Explain(entity, &task, "is idle, and so waits behind ", current_->name());
    return Contest::kNone;
  }
  return outranks_entity ? Contest::kOutranks : Contest::kOpen;
}

}  // namespace plugsched::fair
