#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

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

void RunQueue::AdoptStranger(Task& task) {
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

void RunQueue::SetPinned(Task& member, bool pinned) {
  Count(member, -1);
  member.pinned = pinned;
  Count(member, 1);
  ReviewCrowding();
}

// ---- Changes of hands ----

void RunQueue::SetTaken(bool taken) {
  Track();
  // These are not advanced while there is nothing in them to fade.
  realtime_averages_.Advance(TrackingClock(), {});
  taken_ = taken;
  if (taken && tasks() == 2) system_.domains().root().overload = true;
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
