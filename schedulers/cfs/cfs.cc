// CFS, Ingo Molnar's Completely Fair Scheduler, as in Linux 6.1.195.
//
// A task's virtual runtime advances while it runs, and advances more slowly for a task with a
// higher weight. The task with the smallest virtual runtime runs next. A task that wakes gets a
// bounded credit, which usually lets it preempt a hog. A cgroup competes with its siblings like a
// task, and the same rules then choose among its members.
//
// On one CPU, this plugin follows the kernel's integer arithmetic and matches the kernel's measured
// results. The rules for several CPUs are in schedulers/fair, and come close to a running kernel.
//
// CFS does badly in three cases. A task cannot get low latency without a large share, since weight
// is the only control. A low-weight task that wakes may have too little credit to preempt. With
// many runnable tasks, the scheduling period grows with their number.
#include "schedulers/cfs/cfs.h"

#include <algorithm>
#include <utility>

namespace plugsched::cfs {

namespace {

using fair::Above;

Queue& QueueOf(const Entity& entity) { return static_cast<Queue&>(*entity.queue); }

// Each cgroup from `branch` upwards gets only its weight's part of what its parent gets.
[[gnu::noinline]] int64_t PartOfCgroups(int64_t length_ns, const fair::Branch* branch) {
  for (; branch != nullptr; branch = branch->parent()) {
    const fair::Entity& cgroup = branch->entity();
    length_ns = cgroup.weight.PartOf(length_ns, cgroup.queue->TotalWeightWith(cgroup));
  }
  return length_ns;
}

}  // namespace

// ---- Virtual time ----

// Of the running entity and a waiting one, the first in order. The running entity loses a tie.
inline Entity* Queue::EarlierOfRunningAnd(Entity* waiting) const {
  if (running() == nullptr) return waiting;
  return waiting == nullptr || running()->vruntime < waiting->vruntime ? running() : waiting;
}

inline void Queue::RaiseFloor() {
  if (const Entity* first = EarlierOfRunningAnd(order().first())) {
    floor_ = std::max(floor_, first->vruntime);
  }
}

void Queue::Charge() {
  const int64_t ran_ns = TakeUnchargedNs();
  if (ran_ns == 0) return;
  stint_ns_ += ran_ns;
  running()->vruntime += running()->weight.Virtual(ran_ns);
  RaiseFloor();
}

// The period is for all the CPU's tasks, and each level of the tree divides it by weight.
int64_t Queue::SliceNs(const Entity& entity) const {
  const int64_t count = run_queue().members() + (entity.member() ? 0 : 1);
  const int64_t granularity_ns = tunables_.min_granularity.value();
  const int64_t period_ns =
      count <= tunables_.crowd_tasks ? tunables_.latency.value() : count * granularity_ns;
  int64_t slice_ns = entity.weight.PartOf(period_ns, TotalWeightWith(entity));
  if (branch() != nullptr) slice_ns = PartOfCgroups(slice_ns, branch());
  const int64_t shortest_ns = entity.idle && !HasOnlyIdleMembers()
                                  ? tunables_.idle_min_granularity.value()
                                  : granularity_ns;
  return std::max(slice_ns, shortest_ns);
}

inline bool Queue::IsFarAhead(const Entity& entity, const Entity& other) const {
  return entity.vruntime - other.vruntime >
         other.weight.Virtual(tunables_.wakeup_granularity.value());
}

// ---- Marks ----

// A mark must lead the pick down from the root, so it is set along the path. An idle entity is
// never favoured, and nor is anything above it on its account.
inline void Queue::Mark(Buddy buddy, Entity& lowest) {
  for (Entity* entity = &lowest; entity != nullptr; entity = Above(*entity)) {
    if (entity->idle && buddy != &Buddies::skip) return;
    QueueOf(*entity).buddies_.*buddy = entity;
  }
}

[[gnu::noinline]] void Queue::Unmark(Buddy buddy, const Entity& lowest) {
  for (const Entity* entity = &lowest; entity != nullptr; entity = Above(*entity)) {
    Entity*& marked = QueueOf(*entity).buddies_.*buddy;
    if (marked != entity) return;
    marked = nullptr;
  }
}

inline void Queue::Unmark(const Entity& entity) const {
  if (buddies_.next == &entity) Unmark(&Buddies::next, entity);
  if (buddies_.last == &entity) Unmark(&Buddies::last, entity);
  if (buddies_.skip == &entity) Unmark(&Buddies::skip, entity);
}

// ---- Joining ----

// A child starts one slice in debt and never ahead of its parent, so forking wins no time.
void Queue::Create(Task& task, Task* parent) {
  Charge();
  task.vruntime = floor_ + task.weight.Virtual(SliceNs(task));
  if (parent != nullptr && parent == running()) {
    task.vruntime = std::max(task.vruntime, parent->vruntime);
    if (tunables_.child_runs_first.enabled() && parent->vruntime < task.vruntime) {
      std::swap(parent->vruntime, task.vruntime);
      system().Explain(*parent, "gives way to its child ", task.name());
      run_queue().Reschedule();
    }
  }
  task.above_floor = task.vruntime - floor_;
}

inline fair::VirtualTime Queue::VruntimeAfterSleep(const Entity& entity,
                                                   const Queue& previous) const {
  const int64_t credit =
      (entity.idle ? tunables_.min_granularity.value() : tunables_.latency.value()) / 2;
  return floor_ + std::max(entity.vruntime - previous.floor_, -credit);
}

void Queue::Wake(Entity& entity, const Queue& previous) {
  Charge();
  entity.vruntime = VruntimeAfterSleep(entity, previous);
  Insert(entity);
}

void Queue::Arrive(Task& task) {
  Charge();
  task.vruntime = floor_ + task.above_floor;
  Insert(task);
}

void Queue::TestPreemption(const Task& task, Entity& entity) {
  const Contest contest = ContestFor(task, entity, kDialect);
  if (contest == Contest::kNone) return;
  Entity& rival = *running();
  if (contest == Contest::kOpen) {
    Charge();
    if (!IsFarAhead(rival, entity)) {
      if (!listening()) return;
      Explain(entity, &task, "waits behind ", rival.name(),
              ": its vruntime is not a wake-up granularity below that ",
              rival.is_cgroup() ? "cgroup's" : "task's", ", but ",
              std::abs(rival.vruntime - entity.vruntime),
              rival.vruntime < entity.vruntime ? " ns above" : " ns below");
      return;
    }
    MarkNext(entity);
    if (members() >= tunables_.crowd_tasks && !rival.is_cgroup()) Mark(&Buddies::last, rival);
  }
  run_queue().Reschedule();
}

// ---- Running ----

void Queue::Tick() {
  Charge();
  if (members() > 1) TestSlice();
}

[[gnu::noinline, gnu::flatten]] void Queue::TestSlice() {
  const Entity& entity = *running();
  const int64_t slice_ns = SliceNs(entity);
  if (stint_ns_ > slice_ns) {
    if (listening())
      Explain(entity, run_queue().current(), "has overrun its slice of ", slice_ns, " ns");
    Unmark(entity);
    run_queue().Reschedule();
  } else if (stint_ns_ >= tunables_.min_granularity.value() &&
             entity.vruntime - order().first()->vruntime > slice_ns) {
    // Linux compares a virtual distance with a real length here.
    Explain(entity, run_queue().current(), "is more than its slice of ", slice_ns,
            " ns ahead in vruntime");
    run_queue().Reschedule();
  }
}

void Queue::Yield() {
  Unmark(*running());
  Mark(&Buddies::skip, *running());
}

// Buddies are favoured only as far as the wake-up granularity allows.
inline Entity& Queue::BuddyOr(Entity& first) const {
  const auto is_close = [&](const Entity* entity) {
    return entity != nullptr && !IsFarAhead(*entity, first);
  };
  if (is_close(buddies_.next)) return *buddies_.next;
  if (is_close(buddies_.last)) return *buddies_.last;
  if (&first == buddies_.skip) {
    Entity* second =
        &first == running() ? order().first() : EarlierOfRunningAnd(Order::After(first));
    if (is_close(second)) return *second;
  }
  return first;
}

Entity* Queue::Choose() {
  Charge();
  Entity* first = EarlierOfRunningAnd(order().first());
  if (first == nullptr) return nullptr;
  Entity& chosen = BuddyOr(*first);
  if (&chosen != first && listening()) ExplainBuddy(*first, chosen);
  return &chosen;
}

void Queue::ExplainSwitch(const Entity& chosen) const {
  if (listening()) ExplainGivingWay(chosen);
}

// This is not called for an entity that is picked again, which so keeps its stint and its marks.
void Queue::Run(Entity& entity) {
  SwitchTo(&entity);
  Unmark(entity);
  stint_ns_ = 0;
}

void Queue::PutBack() {
  Charge();
  SwitchTo(nullptr);
}

// ---- Leaving and changing ----

void Queue::Depart(Entity& entity, fair::Standing standing) {
  Charge();
  Unmark(entity);
  entity.above_floor = entity.vruntime - floor_;
  Extract(entity, standing);
  RaiseFloor();
}

// For a change of policy, the floor rises while the task is out, and carries the task up with it.
void Queue::LeaveToChange(Task& task, const ps_change_event& event) {
  if (event.change == PS_CHANGE_POLICY) return Leave(task);
  Charge();
  Unmark(task);
  Extract(task, fair::Standing::kInTransit);
}

void Queue::ReturnChanged(Task& task, const ps_change_event& event) {
  event.change == PS_CHANGE_POLICY ? Arrive(task) : Insert(task);
}

void Queue::TakeOverSleeper(Task& task, const Queue& previous) const {
  task.vruntime = VruntimeAfterSleep(task, previous);
}

void Queue::Reweigh(Entity& entity, fair::Weight weight) {
  if (&entity == running()) Charge();
  if (weight.fine() != entity.weight.fine()) SetWeight(entity, weight);
}

// ---- Reasons ----

[[gnu::noinline, gnu::cold]] void Queue::ExplainBuddy(const Entity& first,
                                                      const Entity& chosen) const {
  Explain(first, &first == running() ? run_queue().current() : nullptr,
          "has the least vruntime, but ",
          IsBuddy(chosen) ? "is passed over for the buddy " : "has yielded to ", chosen.name());
}

[[gnu::noinline, gnu::cold]] void Queue::ExplainGivingWay(const Entity& chosen) const {
  const Entity& first = *EarlierOfRunningAnd(order().first());
  if (running() == &first) return;
  Explain(*running(), run_queue().current(), "gives way to ", chosen.name(), ": its vruntime is ",
          running()->vruntime - first.vruntime, " ns above the least");
}

std::string Queue::Describe(const Entity& entity) const {
  return sdk::Text("vruntime ", entity.vruntime.ns(), ", slice ", SliceNs(entity),
                   &entity == buddies_.next ? ", next" : "",
                   &entity == buddies_.last ? ", last" : "",
                   &entity == buddies_.skip ? ", skip" : "");
}

}  // namespace plugsched::cfs

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::cfs::Cfs>(); }
