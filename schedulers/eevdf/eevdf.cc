// EEVDF, Earliest Eligible Virtual Deadline First, as in Linux 6.12.122. The algorithm is by Stoica
// and Abdel-Wahab, and Linux's version is by Peter Zijlstra.
//
// A task's weight sets how much CPU time it gets, and its slice sets how soon it runs. A task is
// eligible while its virtual runtime is not above the CPU's weighted mean. The CPU runs the
// eligible task whose slice would end first in virtual time. A cgroup competes with its siblings
// like a task, and the same rules then choose among its members.
//
// On one CPU, this plugin follows the kernel's integer arithmetic and matches the kernel's measured
// results. The rules for several CPUs are in schedulers/fair, and come close to a running kernel.
//
// EEVDF does badly in two cases. Sleep earns no credit, so a woken task often waits for a hog's
// slice to end. A task that blocks with negative lag and soon wakes stays on the same CPU, even if
// other CPUs are idle.
#include "schedulers/eevdf/eevdf.h"

#include <algorithm>
#include <utility>

namespace plugsched::eevdf {
namespace {

using fair::Above;
using fair::Standing;

constexpr int64_t kShortestCustomSliceNs = 100 * sdk::kMicrosecond;
constexpr int64_t kLongestCustomSliceNs = 100 * sdk::kMillisecond;
constexpr int64_t kLagLimitSlices = 2;
// This is about two years, and keeps differences of virtual times far from overflowing.
constexpr int64_t kLongestVirtualNs = int64_t{1} << 56;

Queue& QueueOf(const Entity& entity) { return static_cast<Queue&>(*entity.queue); }

// The virtual length that stands for the same real time under another weight.
int64_t Rescale(int64_t length, fair::Weight from, fair::Weight to) {
  const __int128_t rescaled = static_cast<__int128_t>(length) * from.fine() / to.fine();
  return static_cast<int64_t>(
      std::clamp<__int128_t>(rescaled, -kLongestVirtualNs, kLongestVirtualNs));
}

}  // namespace

Queue::Queue(const fair::System& system, fair::RunQueue& run_queue, fair::Branch* branch,
             const Tunables& tunables)
    : OrderedQueue(system, run_queue, branch),
      tunables_(tunables),
      tick_ns_((sdk::kSecond + system.hz() / 2) / system.hz()) {}

// ---- Virtual time ----

int64_t Queue::LagLimitOf(const Entity& entity) const {
  return entity.weight.Virtual(std::max(kLagLimitSlices * entity.slice_ns, tick_ns_));
}

int64_t Queue::LagOf(const Entity& member) const {
  if (member.vruntime == mean()) return 0;  // as for a lone member
  const int64_t limit = LagLimitOf(member);
  return std::clamp(mean() - member.vruntime, -limit, limit);
}

// Gives the entity the slice that is now in force for it, and returns its virtual length.
inline int64_t Queue::TakeSlice(Entity& entity) const {
  entity.slice_ns =
      entity.custom_slice_ns != 0 ? entity.custom_slice_ns : tunables_.base_slice.value();
  return entity.weight.Virtual(entity.slice_ns);
}

inline void Queue::CountSlice(const Entity& member, int sign) {
  if (member.custom_slice_ns != 0) [[unlikely]]
    custom_slices_.Count(member.custom_slice_ns, sign);
}

int64_t Queue::ShortestSliceNs() const {
  const int64_t base_ns = tunables_.base_slice.value();
  if (custom_slices_.members() == 0) return base_ns;
  const int64_t custom_ns = custom_slices_.shortest_ns();
  return custom_slices_.members() == members() ? custom_ns : std::min(custom_ns, base_ns);
}

inline void Queue::AdvanceRunning(int64_t distance) {
  running()->vruntime += distance;
  mean_.Advance(distance, running()->weight.value());
}

inline void Queue::RenewDeadline() {
  running()->deadline = running()->vruntime + TakeSlice(*running());
  protected_ = false;
}

// A slice ends only here, so a charge at any other moment would change the schedule.
void Queue::Charge() {
  const int64_t ran_ns = TakeUnchargedNs();
  if (ran_ns == 0) return;
  Entity& entity = *running();
  AdvanceRunning(entity.weight.Virtual(ran_ns));
  const bool expired = entity.deadline <= entity.vruntime;
  if (expired) RenewDeadline();
  if (members() == 1) return;
  if (expired || (tunables_.preempt_short.enabled() && !protected_ && !IsEligible(entity))) {
    Unmark(entity);
    run_queue().Reschedule();
  }
}

// ---- The mark ----

// The mark must lead the pick down from the root, so it is set along the path. An idle entity is
// never favoured, and nor is anything above it on its account.
void Queue::MarkNext(Entity& lowest) {
  for (Entity* entity = &lowest; entity != nullptr && !entity->idle; entity = Above(*entity))
    QueueOf(*entity).next_ = entity;
}

inline void Queue::Unmark(const Entity& entity) const {
  if (next_ == &entity) UnmarkPath(entity);
}

[[gnu::noinline]] void Queue::UnmarkPath(const Entity& lowest) {
  for (const Entity* entity = &lowest; entity != nullptr && QueueOf(*entity).next_ == entity;
       entity = Above(*entity)) {
    QueueOf(*entity).next_ = nullptr;
  }
}

// ---- Joining ----

// Linux takes no slice request from a task of the idle policy, which keeps the one it had.
void Queue::ReadCustomSlice(Task& task) const {
  if (task.idle) return;
  const int64_t wanted_ns = tunables_.slice.Of(task);
  task.custom_slice_ns =
      wanted_ns == 0 ? 0 : std::clamp(wanted_ns, kShortestCustomSliceNs, kLongestCustomSliceNs);
}

void Queue::Create(Task& task, const Task* parent) {
  if (parent != nullptr) task.custom_slice_ns = parent->custom_slice_ns;
  ReadCustomSlice(task);
}

void Queue::Place(Entity& entity, int64_t until_deadline) {
  entity.vruntime = mean();
  if (entity.lag != 0 && members() > 0 && tunables_.place_lag.enabled()) {
    // Joining pulls the mean towards the entity, so it starts further off to end up with its lag.
    entity.vruntime += -(entity.lag + entity.lag * entity.weight.value() / mean_.total_weight());
  }
  entity.deadline = entity.vruntime + until_deadline;
  mean_.Add(entity.vruntime, entity.weight.value());
  CountSlice(entity, 1);
  Insert(entity);
}

// The others are on average halfway through their slices.
void Queue::Start(Task& task) {
  Charge();
  const int64_t slice = TakeSlice(task);
  Place(task, tunables_.place_deadline_initial.enabled() ? slice / 2 : slice);
}

void Queue::Wake(Entity& entity, const Queue& /*previous*/) {
  if (entity.delayed) [[unlikely]]
    return WakeDelayed(entity);
  Charge();
  Place(entity, TakeSlice(entity));
}

// The entity never left, and Linux makes no charge first.
[[gnu::noinline]] void Queue::WakeDelayed(Entity& member) {
  SetDelayed(member, false);
  if (!tunables_.delay_zero.enabled() || LagOf(member) <= 0) return;
  Withdraw(member, Standing::kAsleep);
  member.lag = 0;
  Place(member, TakeSlice(member));
}

void Queue::Arrive(Task& task) {
  Charge();
  const int64_t slice = TakeSlice(task);
  Place(task, tunables_.place_rel_deadline.enabled() ? task.until_deadline : slice);
}

void Queue::TestPreemption(const Task& task, Entity& entity) {
  const Contest contest = ContestFor(task, entity, kDialect);
  if (contest == Contest::kNone) return;
  const Entity& rival = *running();
  if (!tunables_.wakeup_preemption.enabled()) {
    Explain(entity, &task, "waits behind ", rival.name(), ": wake-up preemption is off");
    return;
  }
  if (contest == Contest::kOutranks) {
    protected_ = false;
    run_queue().Reschedule();
    return;
  }

  Charge();
  if (tunables_.preempt_short.enabled() && entity.slice_ns < rival.slice_ns && IsEligible(entity) &&
      (entity.deadline < rival.deadline || !IsEligible(rival))) {
    protected_ = false;
  }
  const Entity& best = *Best();
  if (&best == &entity) {
    run_queue().Reschedule();
  } else if (listening()) {
    ExplainWait(entity, &task, best);
  }
}

// ---- Running ----

void Queue::Yield() {
  Task& task = *running();
  Unmark(task);
  Charge();
  if (!IsEligible(task)) return;
  AdvanceRunning(task.deadline - task.vruntime);
  RenewDeadline();
}

// There is one whenever there are members, since they cannot all be above their mean.
inline Entity* Queue::Best() const {
  Entity* contender = running() != nullptr && IsEligible(*running()) ? running() : nullptr;
  if (contender != nullptr && protected_ && tunables_.run_to_parity.enabled()) return contender;
  Entity* waiting = order().FirstUpTo(mean());
  if (contender == nullptr) return waiting;
  return waiting == nullptr || contender->deadline < waiting->deadline ? contender : waiting;
}

// If the choice is delayed, it has paid its debt. The caller then evicts it and asks again.
Entity* Queue::Choose() {
  Charge();
  if (next_ != nullptr && tunables_.pick_buddy.enabled() && IsEligible(*next_)) return next_;
  return Best();
}

// This is not called for an entity that is picked again, which so is not protected again.
void Queue::Run(Entity& entity) {
  SwitchTo(&entity);
  Unmark(entity);
  protected_ = true;
}

void Queue::PutBack() {
  Charge();
  SwitchTo(nullptr);
}

// ---- Leaving and changing ----

void Queue::Withdraw(Entity& entity, Standing standing) {
  Unmark(entity);
  entity.lag = LagOf(entity);
  mean_.Remove(entity.vruntime, entity.weight.value());
  CountSlice(entity, -1);
  Extract(entity, standing);
}

// An entity in debt stays a member while it sleeps, so that the debt is paid as others run.
void Queue::Block(Entity& entity) {
  Charge();
  // A task that joins with no lag is placed level with the mean. Its waker then needs some time to
  // return and to block, and however short that is, it can take the waker past the mean.
  if (&entity == running() && entity.woke_neighbour_ns == now_ns()) AdvanceRunning(1);
  if (IsEligible(entity) || !tunables_.delay_dequeue.enabled()) {
    Withdraw(entity, Standing::kAsleep);
  } else {
    Delay(entity);
  }
}

[[gnu::noinline, gnu::flatten]] void Queue::Delay(Entity& entity) {
  Unmark(entity);
  if (&entity == running()) SwitchTo(nullptr);
  SetDelayed(entity, true);
}

void Queue::Leave(Task& task) {
  Charge();
  task.until_deadline = task.deadline - task.vruntime;
  Withdraw(task, Standing::kInTransit);
}

void Queue::Evict(Entity& entity) {
  Charge();
  Withdraw(entity, Standing::kAsleep);
  if (std::exchange(entity.delayed, false) && tunables_.delay_zero.enabled())
    entity.lag = std::min<int64_t>(entity.lag, 0);
}

// The lag is rescaled so that the real time owed stays the same. The deadline's distance is not.
void Queue::Change(Task& task) {
  const fair::Weight old_weight = task.weight;
  UpdateWeight(task);
  task.lag = Rescale(task.lag, old_weight, task.weight);
  ReadCustomSlice(task);
}

// ---- Cgroups ----

// A member keeps the real time that it is owed, and the real time until its deadline.
void Queue::Reweigh(Entity& entity, fair::Weight weight) {
  const fair::Weight old_weight = entity.weight;
  if (weight.fine() == old_weight.fine()) return;
  if (!entity.member()) {
    entity.lag = Rescale(entity.lag, old_weight, weight);
    SetWeight(entity, weight);
    return;
  }
  Charge();
  const fair::VirtualTime vruntime = mean() - Rescale(LagOf(entity), old_weight, weight);
  const fair::VirtualTime deadline = mean() + Rescale(entity.deadline - mean(), old_weight, weight);
  if (&entity == running() && deadline != entity.deadline) protected_ = false;
  mean_.Remove(entity.vruntime, old_weight.value());
  mean_.Add(vruntime, weight.value());
  Reorder(entity, [&] {
    entity.vruntime = vruntime;
    entity.deadline = deadline;
  });
  SetWeight(entity, weight);
}

// A task's short slice would not get it the CPU sooner if its cgroup had a longer one.
void Queue::InheritSlice(Entity& entity, const Queue& from) {
  const int64_t slice_ns = from.ShortestSliceNs();
  if (entity.member()) CountSlice(entity, -1);
  entity.slice_ns = slice_ns;
  entity.custom_slice_ns = slice_ns != tunables_.base_slice.value() ? slice_ns : 0;
  if (entity.member()) CountSlice(entity, 1);
}

// ---- Reasons ----

void Queue::ExplainSwitch(const Entity& chosen) const {
  if (listening()) ExplainWait(*running(), run_queue().current(), chosen);
}

[[gnu::noinline]] void Queue::ExplainWait(const Entity& entity, const fair::Task* beneath,
                                          const Entity& best) const {
  if (!IsEligible(entity)) {
    Explain(entity, beneath, entity.is_cgroup() ? "is " : "", "not eligible: its vruntime is ",
            entity.vruntime - mean(), " ns above the mean");
  } else if (&best == next_) {
    Explain(entity, beneath, "waits behind ", best.name(),
            best.is_cgroup() ? ", which goes on after one of its tasks has stopped"
                             : ", the target of a directed yield");
  } else if (entity.deadline < best.deadline) {
    Explain(entity, beneath, "waits behind ", best.name(), ", which may finish its slice");
  } else {
    Explain(entity, beneath, "waits behind ", best.name(), ", whose deadline is ",
            entity.deadline - best.deadline, " ns earlier");
  }
}

std::string Queue::Describe(const Entity& entity) const {
  return sdk::Text("vruntime ", entity.vruntime.ns(), ", deadline ", entity.deadline.ns(), ", lag ",
                   LagOf(entity), &entity == running() && protected_ ? ", protected" : "");
}

}  // namespace plugsched::eevdf

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::eevdf::Eevdf>(); }
