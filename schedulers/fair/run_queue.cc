#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {
namespace {

// A difference in util that is too small to act on: about 1%.
constexpr int64_t kUtilNoise = 10;
// An estimate closes this fraction of the gap down to the real util at each sleep.
constexpr int64_t kEstimateInertia = 4;

}  // namespace

RunQueue::RunQueue(const System& system, Cpu cpu)
    : system_(system),
      info_(system.cpu_info(cpu)),
      place_(system.domains().Of(cpu)),
      cpu_(cpu),
      solitary_(system.cpu_count() == 1),
      mixed_machine_(system.domains().root().mixed()),
      full_capacity_(info_.capacity),
      capacity_(full_capacity_) {}

bool RunQueue::IsCoreIdle() const {
  return std::ranges::all_of(place_.core->cpus, [&](Cpu cpu) { return system_.queue(cpu).idle(); });
}

int64_t RunQueue::UtilWithout(const Task& member) const {
  const int64_t util =
      std::max(averages_.util() - member.averages.util(), estimates_ - member.util_estimate);
  return std::clamp<int64_t>(util, 0, full_capacity_);
}

// ---- Load tracking ----

void RunQueue::AdvanceAverages() {
  const int64_t clock_ns = TrackingClock();
  stale_at_ns_ = system_.now_ns() + Averages::NsLeftInPeriod(clock_ns);
  if (taken_ || realtime_averages_.util_sum() != 0) {
    realtime_averages_.Advance(clock_ns, {.running = taken_});
    capacity_ = std::max<int64_t>(1, full_capacity_ - realtime_averages_.util());
  }
  averages_.Advance(clock_ns, {total_weight_, members() - delayed_members_, current_ != nullptr});
}

int64_t RunQueue::PresentUtil(const Task& task) const {
  Averages averages = task.averages;
  averages.Advance(TrackingClock(), InputOf(task));
  return averages.util();
}

// At most half of what the CPU has to spare.
int64_t RunQueue::InitialUtil(const Task& task) const {
  const int64_t half_of_spare = std::max<int64_t>(0, (full_capacity_ - averages_.util()) / 2);
  if (averages_.util() == 0) return half_of_spare;
  const int64_t weight = system_.dialect().new_util_factor * task.weight.value();
  return std::min(half_of_spare, weight * averages_.util() / (load() + 1));
}

void RunQueue::Adopt(Task& task) {
  if (task.home == this) return;
  Track();
  if (task.home == nullptr) {
    task.averages.Start(TrackingClock(), task.weight.value(), InitialUtil(task));
  } else {
    task.home->Disown(task);
    task.averages.Rebase(TrackingClock());
  }
  Own(task);
}

void RunQueue::Own(Task& task) {
  if (!solitary_) averages_.Add(task.averages, task.weight.value());
  task.home = this;
}

void RunQueue::Disown(Task& task) {
  Track(task);
  averages_.Subtract(task.averages, task.weight.value());
  task.home = nullptr;
}

void RunQueue::ReviseEstimate(Task& blocked) const {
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

void UpdateWeight(Task& task) {
  RunQueue* home = task.home;
  if (home != nullptr) home->Disown(task);
  task.idle_policy = task.policy() == PS_POLICY_IDLE;
  task.weight = task.idle_policy ? Weight(Weight::kOfIdlePolicy) : Weight::OfNice(task.nice());
  if (home == nullptr) return;
  task.averages.Reweigh(task.weight.value());
  home->Own(task);
}

// ---- Membership ----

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

void RunQueue::Add(Task& task) {
  Track(task);
  task.standing = Standing::kMember;
  members_.PushBack(task);
  Count(task, 1);
  ReviewCrowding();
}

void RunQueue::Remove(Task& task, Standing standing) {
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

void RunQueue::SetCurrent(Task* task) {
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

void RunQueue::SetDelayed(Task& member, bool delayed) {
  Track(member);
  Count(member, -1);
  member.delayed = delayed;
  Count(member, 1);
}

void RunQueue::SetPinned(Task& member, bool pinned) {
  Count(member, -1);
  member.pinned = pinned;
  Count(member, 1);
  ReviewCrowding();
}

// ---- Changes of hands ----

RunQueue::Contest RunQueue::ContestFor(const Task& task) const {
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

void RunQueue::EndPick() {
  picking_ = false;
  if (current_ != nullptr && current_ != members_.back()) MakeYoungest(*current_);
  SetBusy(current_ != nullptr);
  ReviewMisfit();
}

void RunQueue::SetTaken(bool taken) {
  Track();
  // These are not advanced while there is nothing in them to fade.
  realtime_averages_.Advance(TrackingClock(), {});
  taken_ = taken;
  SetBusy(true);  // the pick that follows a return may find it idle
  ReviewMisfit();
  ReviewCrowding();
}

void RunQueue::MarkMisfit() {
  if (current_ != nullptr) Track(*current_);
  const bool misfit = current_ != nullptr && !current_->pinned &&
                      !Fits(current_->util(), capacity_) &&
                      (!system_.dialect().has_refined_misfits ||
                       current_->largest_allowed_capacity > full_capacity_);
  misfit_load_ = misfit ? std::max<int64_t>(1, current_->load()) : 0;
  ReviewCrowding();
}

}  // namespace plugsched::fair
