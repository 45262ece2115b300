// EEVDF, Earliest Eligible Virtual Deadline First, as in Linux 6.12.122. The algorithm is by Stoica
// and Abdel-Wahab, and Linux's version is by Peter Zijlstra.
//
// A task's weight sets how much CPU time it gets, and its slice sets how soon it runs. A task is
// eligible while its virtual runtime is not above the CPU's weighted mean. The CPU runs the
// eligible task whose slice would end first in virtual time.
//
// On one CPU, this plugin follows the kernel's integer arithmetic and matches the kernel's measured
// results. The rules for several CPUs are in schedulers/fair, and come close to a running kernel.
//
// EEVDF does badly in two cases. Sleep earns no credit, so a woken task often waits for a hog's
// slice to end. A task that blocks with negative lag and soon wakes stays on the same CPU, even if
// other CPUs are idle.
#include "schedulers/eevdf/eevdf.h"

#include <algorithm>

namespace plugsched::eevdf {
namespace {

using fair::Standing;

constexpr int64_t kShortestCustomSliceNs = 100 * sdk::kMicrosecond;
constexpr int64_t kLongestCustomSliceNs = 100 * sdk::kMillisecond;
constexpr int64_t kLagLimitSlices = 2;

}  // namespace

Queue::Queue(const fair::System& system, sdk::Cpu cpu, const Tunables& tunables)
    : OrderedQueue(system, cpu),
      tunables_(tunables),
      tick_ns_((sdk::kSecond + system.hz() / 2) / system.hz()) {}

// ---- Virtual time ----

int64_t Queue::LagLimitOf(const Task& task) const {
  return task.weight.Virtual(std::max(kLagLimitSlices * task.slice_ns, tick_ns_));
}

int64_t Queue::LagOf(const Task& member) const {
  const int64_t limit = LagLimitOf(member);
  return std::clamp(mean() - member.vruntime, -limit, limit);
}

// Gives the task the slice that is now in force for it, and returns its virtual length.
inline int64_t Queue::TakeSlice(Task& task) const {
  task.slice_ns = task.custom_slice_ns != 0 ? task.custom_slice_ns : tunables_.base_slice.value();
  return task.weight.Virtual(task.slice_ns);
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
  Task& task = *running();
  AdvanceRunning(task.weight.Virtual(ran_ns));
  const bool expired = task.deadline <= task.vruntime;
  if (expired) RenewDeadline();
  if (members() == 1) return;
  if (expired || (tunables_.preempt_short.enabled() && !protected_ && !IsEligible(task))) {
    if (next_ == &task) next_ = nullptr;
    Reschedule();
  }
}

// ---- Joining ----

// Linux takes no slice request from a task of the idle policy, which keeps the one it had.
void Queue::ReadCustomSlice(Task& task) const {
  if (task.idle_policy) return;
  const int64_t wanted_ns = tunables_.slice.Of(task);
  task.custom_slice_ns =
      wanted_ns == 0 ? 0 : std::clamp(wanted_ns, kShortestCustomSliceNs, kLongestCustomSliceNs);
}

void Queue::Create(Task& task, const Task* parent) {
  if (parent != nullptr) task.custom_slice_ns = parent->custom_slice_ns;
  ReadCustomSlice(task);
}

void Queue::Place(Task& task, int64_t until_deadline) {
  task.vruntime = mean();
  if (task.lag != 0 && members() > 0 && tunables_.place_lag.enabled()) {
    // Joining pulls the mean towards the task, so it starts further off to end up with its lag.
    task.vruntime += -(task.lag + task.lag * task.weight.value() / total_weight());
  }
  task.deadline = task.vruntime + until_deadline;
  mean_.Add(task.vruntime, task.weight.value());
  Insert(task);
}

// The others are on average halfway through their slices.
void Queue::Start(Task& task) {
  Charge();
  const int64_t slice = TakeSlice(task);
  Place(task, tunables_.place_deadline_initial.enabled() ? slice / 2 : slice);
}

void Queue::Wake(Task& task, const Queue& /*previous*/) {
  if (task.delayed) {
    // It never left, and Linux makes no charge first.
    SetDelayed(task, false);
    if (!tunables_.delay_zero.enabled() || LagOf(task) <= 0) return;
    Withdraw(task, Standing::kAsleep);
    task.lag = 0;
  } else {
    Charge();
  }
  Place(task, TakeSlice(task));
}

void Queue::Arrive(Task& task) {
  Charge();
  const int64_t slice = TakeSlice(task);
  Place(task, tunables_.place_rel_deadline.enabled() ? task.until_deadline : slice);
}

void Queue::TestPreemption(Task& task) {
  const Contest contest = ContestFor(task);
  if (contest == Contest::kNone) return;
  const Task& rival = *running();
  if (!tunables_.wakeup_preemption.enabled()) {
    system().Explain(task, "waits behind ", rival.name(), ": wake-up preemption is off");
    return;
  }
  if (contest == Contest::kOutranks) {
    protected_ = false;
    Reschedule();
    return;
  }

  Charge();
  if (tunables_.preempt_short.enabled() && task.slice_ns < rival.slice_ns && IsEligible(task) &&
      (task.deadline < rival.deadline || !IsEligible(rival))) {
    protected_ = false;
  }
  const Task& best = *Best();
  if (&best == &task) {
    Reschedule();
  } else {
    ExplainWait(task, best);
  }
}

// ---- Running ----

void Queue::Yield() {
  if (members() == 1) return;
  Task& task = *running();
  if (next_ == &task) next_ = nullptr;
  Charge();
  if (!IsEligible(task)) return;
  AdvanceRunning(task.deadline - task.vruntime);
  RenewDeadline();
}

// There is one whenever there are members, since they cannot all be above their mean.
inline Task* Queue::Best() const {
  Task* contender = running() != nullptr && IsEligible(*running()) ? running() : nullptr;
  if (contender != nullptr && protected_ && tunables_.run_to_parity.enabled()) return contender;
  Task* waiting = order().FirstUpTo(mean());
  if (contender == nullptr) return waiting;
  return waiting == nullptr || contender->deadline < waiting->deadline ? contender : waiting;
}

// A delayed task whose turn comes has paid its debt, and now really leaves.
inline Task* Queue::Choose() {
  while (true) {
    if (next_ != nullptr && tunables_.pick_buddy.enabled() && IsEligible(*next_)) return next_;
    Task* best = Best();
    if (best == nullptr || !best->delayed) return best;
    Withdraw(*best, Standing::kAsleep);
    best->delayed = false;
    if (tunables_.delay_zero.enabled()) best->lag = std::min<int64_t>(best->lag, 0);
  }
}

inline void Queue::Run(Task& task) {
  SwitchTo(&task);
  if (next_ == &task) next_ = nullptr;
  protected_ = true;
}

// A task that is picked again is not protected again.
Task* Queue::Pick() {
  Charge();
  Task* chosen = Choose();
  if (chosen == running()) return chosen;
  if (running() != nullptr) ExplainWait(*running(), *chosen);
  Run(*chosen);
  return chosen;
}

void Queue::PutBack() {
  Charge();
  SwitchTo(nullptr);
}

// ---- Leaving and changing ----

void Queue::Withdraw(Task& task, Standing standing) {
  if (next_ == &task) next_ = nullptr;
  task.lag = LagOf(task);
  task.until_deadline = task.deadline - task.vruntime;
  mean_.Remove(task.vruntime, task.weight.value());
  Extract(task, standing);
}

// A task in debt stays a member while it sleeps, so that the debt is paid as others run.
void Queue::Block(Task& task) {
  Charge();
  // A task that joins with no lag is placed level with the mean. Its waker then needs some time to
  // return and to block, and however short that is, it can take the waker past the mean.
  if (&task == running() && task.woke_neighbour_ns == system().now_ns()) AdvanceRunning(1);
  if (IsEligible(task) || !tunables_.delay_dequeue.enabled()) {
    Withdraw(task, Standing::kAsleep);
    return;
  }
  if (next_ == &task) next_ = nullptr;
  if (&task == running()) SwitchTo(nullptr);
  SetDelayed(task, true);
}

void Queue::Leave(Task& task) {
  Charge();
  Withdraw(task, Standing::kInTransit);
}

// The lag is rescaled so that the real time owed stays the same. The deadline's distance is not.
void Queue::Change(Task& task, const ps_change_event& /*event*/) {
  const bool was_member = task.member();
  const bool was_running = &task == running();
  if (was_member) Leave(task);
  const int64_t old_weight = task.weight.value();
  UpdateWeight(task);
  task.lag = task.lag * old_weight / task.weight.value();
  ReadCustomSlice(task);
  if (was_member) Arrive(task);
  if (was_running) Run(task);
}

// ---- Reasons ----

inline void Queue::ExplainWait(const Task& task, const Task& best) const {
  if (!IsEligible(task)) {
    system().Explain(task, "not eligible: its vruntime is ", task.vruntime - mean(),
                     " ns above the mean");
  } else if (&best == next_) {
    system().Explain(task, "waits behind ", best.name(), ", the target of a directed yield");
  } else if (task.deadline < best.deadline) {
    system().Explain(task, "waits behind ", best.name(), ", which may finish its slice");
  } else {
    system().Explain(task, "waits behind ", best.name(), ", whose deadline is ",
                     task.deadline - best.deadline, " ns earlier");
  }
}

std::string Queue::Describe(const Task& task) const {
  return sdk::Text("vruntime ", task.vruntime.ns(), ", deadline ", task.deadline.ns(), ", lag ",
                   LagOf(task), &task == running() && protected_ ? ", protected" : "");
}

}  // namespace plugsched::eevdf

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::eevdf::Eevdf>(); }
