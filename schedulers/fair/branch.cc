#include "schedulers/fair/branch.h"

#include <algorithm>
#include <cstdlib>

#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {
namespace {

// A queue's load is published once it has moved by more than one part in this many.
constexpr int64_t kPublicationParts = 64;
// Linux ages a CPU's queues when that CPU balances: every few ms if it is idle, and less often if
// it is busy.
constexpr int64_t kAgeingIntervalNs = 16 * sdk::kMillisecond;

}  // namespace

Branch::Branch(Cgroup& cgroup, EntityQueue& queue, Entity& entity, EntityQueue& holder)
    : cgroup_(cgroup), queue_(queue), entity_(entity), holder_(holder) {
  holder.EndFlatness();
  entity.queue = &holder;
  entity.branch = this;
  entity.cgroup_name = cgroup.name.c_str();
  entity.idle = cgroup.idle();
  entity.weight = Weight::OfCgroup(Weight::kFineScale * cgroup.shares());
  SetThrottled(cgroup.IsThrottledOn(holder.run_queue().cpu()));
}

// ---- Settings and quotas ----

bool Branch::IsThrottledHereOrAbove() const {
  return throttled_ || (parent() != nullptr && parent()->IsThrottledHereOrAbove());
}

void Branch::CountInParent(int sign) const {
  Headcount tasks = beneath_;
  if (entity_.idle) tasks.idle = tasks.tasks;
  holder_.CountTasks(tasks, sign);
}

void Branch::SetThrottled(bool throttled) {
  if (throttled == throttled_) return;
  Track();
  if (throttled) {
    stopped_at_ns_ = Clock();
  } else {
    behind_holder_ns_ = holder_.Clock() - stopped_at_ns_;
  }
  throttled_ = throttled;
  CountInParent(throttled ? -1 : 1);
}

void Branch::SetIdle(bool idle) {
  if (idle == entity_.idle) return;
  entity_.idle = idle;
  const int sign = idle ? 1 : -1;
  if (entity_.member()) holder_.idle_members_ += sign;
  if (!throttled_) holder_.CountTasks({.idle = beneath_.tasks - beneath_.idle}, sign);
}

// ---- Load ----

int64_t Branch::Clock() const {
  return throttled_ ? stopped_at_ns_ : holder_.Clock() - behind_holder_ns_;
}

void Branch::Track() {
  const int64_t cpu_clock_ns = queue_.run_queue().TrackingClock();
  if (std::exchange(tracked_ns_, cpu_clock_ns) == cpu_clock_ns) return;
  holder_.TrackNested(entity_);
  const int64_t period = averages_.period();
  averages_.Advance(Clock(),
                    {queue_.total_weight(), beneath_.awake(), queue_.current() != nullptr});
  if (averages_.period() != period) Publish();
}

void Branch::Publish() {
  const System& system = queue_.system();
  const int64_t change = load() - published_load_;
  if (std::abs(change) <= published_load_ / kPublicationParts ||
      system.now_ns() < next_publication_ns_) {
    return;
  }
  next_publication_ns_ = system.now_ns() + system.dialect().publication_gap_ns;
  if (published_load_ == 0) cgroup_.loaded.PushBack(*this);
  published_load_ += change;
  cgroup_.published_load += change;
  if (published_load_ == 0) cgroup_.loaded.Unlink(*this);
}

// Nothing else tracks a queue whose tasks all sleep, so its published load would never fade.
void Branch::AgeOtherCpus() {
  const int64_t now_ns = queue_.system().now_ns();
  if (now_ns < cgroup_.next_ageing_ns) return;
  cgroup_.next_ageing_ns = now_ns + kAgeingIntervalNs;
  for (Branch& branch : cgroup_.loaded) branch.Track();
}

std::optional<Weight> Branch::DueWeight() {
  const bool keeps_weight = queue_.members() == 0 && queue_.system().dialect().empty_keeps_weight;
  if (keeps_weight || IsThrottledHereOrAbove()) return std::nullopt;
  Track();
  AgeOtherCpus();
  // The members' weight leads the load, so a cgroup that has just woken gets its share at once.
  const int64_t here = std::max(queue_.total_weight(), load());
  const int64_t everywhere = cgroup_.published_load - published_load_ + here;
  const int64_t whole = Weight::kFineScale * cgroup_.shares();
  const int64_t part = everywhere != 0 ? whole * here / everywhere : 0;
  return Weight::OfCgroup(std::max(part, Weight::kLeastOfCgroup));
}

int64_t Branch::HierarchicalLoad(const Entity& entity) {
  Track();
  return queue_.run_queue().HierarchicalLoad(entity_) * entity.load() / (load() + 1);
}

void Branch::Propagate(const Task* arrival) {
  for (Branch* branch = this; branch != nullptr; branch = branch->parent()) {
    branch->Publish();
    Averages& own = branch->entity_.averages;
    const Averages before = own;
    const int64_t weight = branch->entity_.weight.value();
    if (arrival != nullptr) {
      own.FollowArrival(branch->averages_, arrival->averages, weight);
    } else {
      own.FollowDeparture(branch->averages_, branch->queue_.total_weight(), weight);
    }
    if (branch->parent() == nullptr && queue_.run_queue().solitary()) return;
    branch->holder_.averages().Add(own, weight);
    branch->holder_.averages().Subtract(before, weight);
  }
}

void Branch::Detach() { holder_.Disown(entity_); }

}  // namespace plugsched::fair
