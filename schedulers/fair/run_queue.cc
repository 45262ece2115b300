#include "schedulers/fair/run_queue.h"

#include <utility>
#include <vector>

namespace plugsched::fair {

RunQueue::RunQueue(const System& system, Cpu cpu)
    : system_(system),
      clock_(*system.raw().clock),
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

void RunQueue::AdvanceRealtimeAverages(int64_t clock_ns) {
  realtime_averages_.Advance(clock_ns, {.running = taken_});
  capacity_ = std::max<int64_t>(1, full_capacity_ - realtime_averages_.util());
}

void RunQueue::SetCrowded(bool crowded) {
  crowded_ = crowded;
  for (Domain* domain = place_.cpu->parent; domain != nullptr; domain = domain->parent) {
    domain->crowded_cpus += crowded ? 1 : -1;
  }
}

void RunQueue::CountNested(const Headcount& change, int sign) {
  const bool was_occupied = members() > 0;
  const int tasks_before = tasks();
  count_.Add(change, sign);
  InvalidateSums();
  if (tasks_before < 2 && tasks() >= 2) system_.domains().root().overload = true;
  ReviewCrowding();
  if (system_.has_fair_server() && was_occupied != (members() > 0))
    system_.CgroupOccupied(system_.root_cgroup(), cpu_, !was_occupied);
}

// ---- Changes of hands ----

void RunQueue::SetTaken(bool taken) {
  Track();
  // These are not advanced while there is nothing in them to fade.
  realtime_averages_.Advance(TrackingClock(), {});
  taken_ = taken;
  for (Domain* domain = place_.cpu->parent; domain != nullptr; domain = domain->parent) {
    if (taken) {
      domain->taken_cpus.push_back(cpu_);
    } else {
      std::erase(domain->taken_cpus, cpu_);
    }
  }
  InvalidateSums();
  if (taken && tasks() == 2) system_.domains().root().overload = true;
  SetBusy(true);  // the pick that follows a return may find it idle
  ReviewMisfit();
  ReviewCrowding();
}

void RunQueue::MarkMisfit() {
  if (current_ != nullptr) current_->queue->Track(*current_);
  const bool misfit = current_ != nullptr && !current_->pinned &&
                      !Fits(current_->util(), capacity_) &&
                      (!system_.dialect().has_refined_misfits ||
                       current_->largest_allowed_capacity > full_capacity_);
  const int64_t misfit_load = misfit ? std::max<int64_t>(1, LoadOf(*current_)) : 0;
  if (std::exchange(misfit_load_, misfit_load) != misfit_load) InvalidateSums();
  ReviewCrowding();
}

}  // namespace plugsched::fair
