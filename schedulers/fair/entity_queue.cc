#include "schedulers/fair/entity_queue.h"

#include <algorithm>

#include "schedulers/fair/branch.h"
#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

// ---- Load tracking ----

int64_t EntityQueue::Clock() const {
  return branch_ != nullptr ? branch_->Clock() : run_queue_.TrackingClock();
}

Averages& EntityQueue::averages() const {
  return branch_ != nullptr ? branch_->averages_ : run_queue_.averages_;
}

Averages::Input EntityQueue::InputOf(const Entity& entity) const {
  if (!entity.member()) return {};
  const Headcount tasks = entity.is_cgroup() ? entity.branch->beneath_ : Headcount::Of(entity);
  return {.load = 1, .runnable = tasks.awake(), .running = &entity == current_};
}

void EntityQueue::TrackOnly(Entity& entity) const {
  entity.averages.Advance(Clock(), InputOf(entity), entity.weight.value());
}

void EntityQueue::TrackPath() const { branch_ != nullptr ? branch_->Track() : run_queue_.Track(); }

void EntityQueue::TrackNested(Entity& entity) const {
  TrackOnly(entity);
  TrackPath();
}

int64_t EntityQueue::PresentUtil(const Entity& entity) const {
  Averages present = entity.averages;
  present.Advance(Clock(), InputOf(entity));
  return present.util();
}

// At most half of what the queue leaves of the CPU.
int64_t EntityQueue::InitialUtil(const Task& task) const {
  const int64_t util = averages().util();
  const int64_t half_of_spare = std::max<int64_t>(0, (run_queue_.full_capacity_ - util) / 2);
  if (util == 0) return half_of_spare;
  const int64_t weight = system_.dialect().new_util_factor * task.weight.value();
  return std::min(half_of_spare, weight * util / (averages().load() + 1));
}

void EntityQueue::Adopt(Task& task) {
  TrackPath();
  if (task.queue == nullptr) {
    task.averages.Start(Clock(), task.weight.value(), InitialUtil(task));
  } else {
    task.queue->Disown(task);
    task.averages.Rebase(Clock());
  }
  task.queue = this;
  task.home = &run_queue_;
  run_queue_.InvalidateSums();
  if (branch_ == nullptr && run_queue_.solitary_) return;
  averages().Add(task.averages, task.weight.value());
  if (branch_ != nullptr) branch_->Propagate(&task);
}

void EntityQueue::Disown(Task& task) {
  Track(task);
  averages().Subtract(task.averages, task.weight.value());
  if (branch_ != nullptr) branch_->Propagate(nullptr);
  run_queue_.InvalidateSums();
  task.queue = nullptr;
  task.home = nullptr;
}

// ---- Properties of its entities ----

void EntityQueue::SetWeight(Entity& entity, Weight weight) {
  Track(entity);
  if (entity.member()) AddFineWeight(weight.fine() - entity.weight.fine());
  averages().Subtract(entity.averages, entity.weight.value());
  entity.weight = weight;
  entity.averages.Reweigh(weight.value());
  if (branch_ != nullptr || !run_queue_.solitary_) averages().Add(entity.averages, weight.value());
  run_queue_.InvalidateSums();
}

void UpdateWeight(Task& task) {
  task.idle = task.policy() == PS_POLICY_IDLE;
  const Weight weight = task.idle ? Weight(Weight::kOfIdlePolicy) : Weight::OfNice(task.nice());
  if (task.queue != nullptr) {
    task.queue->SetWeight(task, weight);
  } else {
    task.weight = weight;
  }
}

void EntityQueue::SetPinned(Task& member, bool pinned) {
  if (pinned != member.pinned) CountTasks({.pinned = 1}, pinned ? 1 : -1);
  member.pinned = pinned;
}

// ---- Membership of a queue that is not flat ----

void EntityQueue::EndFlatness() {
  if (std::exchange(flat_, false)) fine_weight_ = total_weight_ * Weight::kFineScale;
}

void EntityQueue::AddFineWeight(int64_t fine_weight) {
  fine_weight_ += fine_weight;
  total_weight_ = fine_weight_ != 0 ? Weight::Coarse(fine_weight_) : 0;
}

// Adds tasks to the count of this queue and of each queue above, up to one that is throttled.
void EntityQueue::CountTasks(Headcount tasks, int sign) const {
  for (Branch* branch = branch_; branch != nullptr; branch = branch->parent()) {
    branch->beneath_.Add(tasks, sign);
    if (branch->throttled()) return;
    if (branch->entity().idle) tasks.idle = tasks.tasks;
  }
  run_queue_.CountNested(tasks, sign);
}

void EntityQueue::CountNestedMember(const Entity& entity, int sign) {
  const bool was_occupied = members_ > 0;
  members_ += sign;
  if (entity.idle) idle_members_ += sign;
  AddFineWeight(sign * entity.weight.fine());
  if (branch_ != nullptr && was_occupied != (members_ > 0))
    system_.CgroupOccupied(branch_->cgroup(), run_queue_.cpu(), !was_occupied);
  if (entity.is_cgroup()) return;
  if (!entity.delayed) run_queue_.CountEstimate(entity, sign);
  CountTasks(Headcount::Of(entity), sign);
}

void EntityQueue::AddNested(Entity& entity) {
  TrackNested(entity);
  entity.standing = Standing::kMember;
  if (!entity.is_cgroup()) run_queue_.by_age_.PushBack(entity);
  CountNestedMember(entity, 1);
}

void EntityQueue::RemoveNested(Entity& entity, Standing standing) {
  TrackNested(entity);
  if (&entity == current_) SetCurrentNested(nullptr);
  entity.standing = standing;
  if (!entity.is_cgroup()) run_queue_.by_age_.Unlink(entity);
  CountNestedMember(entity, -1);
}

void EntityQueue::SetCurrentNested(Entity* entity) {
  if (current_ != nullptr) TrackNested(*current_);
  if (entity != nullptr) TrackNested(*entity);
  if (current_ != nullptr && current_ == run_queue_.current_) {
    current_->last_ran_ns = clock_.now_ns;
    run_queue_.current_ = nullptr;
  }
  if (entity != nullptr && !entity->is_cgroup()) run_queue_.current_ = entity;
  current_ = entity;
}

void EntityQueue::SetDelayedNested(Entity& member, bool delayed) {
  TrackNested(member);
  member.delayed = delayed;
  if (member.is_cgroup()) return;
  const int sign = delayed ? 1 : -1;
  run_queue_.CountEstimate(member, -sign);
  CountTasks({.delayed = 1}, sign);
}

}  // namespace plugsched::fair
