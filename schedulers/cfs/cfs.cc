// CFS, Ingo Molnar's Completely Fair Scheduler, as in Linux 6.1.195.
//
// A task's virtual runtime advances while it runs, and advances more slowly for a task with a
// higher weight. The task with the smallest virtual runtime runs next. A task that wakes gets a
// bounded credit, which usually lets it preempt a hog.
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

// ---- Virtual time ----

// Of the running task and a waiting one, the first in order. The running task loses a tie.
inline Task* Queue::EarlierOfRunningAnd(Task* waiting) const {
  if (running() == nullptr) return waiting;
  return waiting == nullptr || running()->vruntime < waiting->vruntime ? running() : waiting;
}

inline void Queue::RaiseFloor() {
  if (const Task* first = EarlierOfRunningAnd(order().first())) {
    floor_ = std::max(floor_, first->vruntime);
  }
}

inline void Queue::Charge() {
  const int64_t ran_ns = TakeUnchargedNs();
  if (ran_ns == 0) return;
  stint_ns_ += ran_ns;
  running()->vruntime += running()->weight.Virtual(ran_ns);
  RaiseFloor();
}

int64_t Queue::SliceNs(const Task& task) const {
  const int64_t count = members() + (task.member() ? 0 : 1);
  const int64_t weight = total_weight() + (task.member() ? 0 : task.weight.value());
  const int64_t granularity_ns = tunables_.min_granularity.value();
  const int64_t period_ns =
      count <= tunables_.crowd_tasks ? tunables_.latency.value() : count * granularity_ns;
  const int64_t shortest_ns = task.idle_policy && !HasOnlyIdlePolicy()
                                  ? tunables_.idle_min_granularity.value()
                                  : granularity_ns;
  return std::max(task.weight.PartOf(period_ns, weight), shortest_ns);
}

inline bool Queue::IsFarAhead(const Task& task, const Task& other) const {
  return task.vruntime - other.vruntime >
         other.weight.Virtual(tunables_.wakeup_granularity.value());
}

inline void Queue::Unmark(const Task& task) {
  if (buddies_.next == &task) buddies_.next = nullptr;
  if (buddies_.last == &task) buddies_.last = nullptr;
  if (buddies_.skip == &task) buddies_.skip = nullptr;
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
      Reschedule();
    }
  }
  task.above_floor = task.vruntime - floor_;
}

void Queue::Wake(Task& task, const Queue& previous) {
  Charge();
  const int64_t credit =
      (task.idle_policy ? tunables_.min_granularity.value() : tunables_.latency.value()) / 2;
  task.vruntime = floor_ + std::max(task.vruntime - previous.floor_, -credit);
  Insert(task);
}

void Queue::Arrive(Task& task) {
  Charge();
  task.vruntime = floor_ + task.above_floor;
  Insert(task);
}

void Queue::TestPreemption(Task& task) {
  const Contest contest = ContestFor(task);
  if (contest == Contest::kNone) return;
  Task& rival = *running();
  if (contest == Contest::kOpen) {
    Charge();
    if (!IsFarAhead(rival, task)) {
      system().Explain(task, "waits behind ", rival.name(),
                       ": its vruntime is not a wake-up granularity below that task's, but ",
                       std::abs(rival.vruntime - task.vruntime),
                       rival.vruntime < task.vruntime ? " ns above" : " ns below");
      return;
    }
    buddies_.next = &task;
    if (members() >= tunables_.crowd_tasks) buddies_.last = &rival;
  }
  Reschedule();
}

// ---- Running ----

void Queue::Tick() {
  Charge();
  if (members() == 1) return;
  const Task& task = *running();
  const int64_t slice_ns = SliceNs(task);
  if (stint_ns_ > slice_ns) {
    system().Explain(task, "has overrun its slice of ", slice_ns, " ns");
    Unmark(task);
    Reschedule();
  } else if (stint_ns_ >= tunables_.min_granularity.value() &&
             task.vruntime - order().first()->vruntime > slice_ns) {
    // Linux compares a virtual distance with a real length here.
    system().Explain(task, "is more than its slice of ", slice_ns, " ns ahead in vruntime");
    Reschedule();
  }
}

void Queue::Yield() {
  if (members() == 1) return;
  Unmark(*running());
  buddies_.skip = running();
}

// Buddies are favoured only as far as the wake-up granularity allows.
inline Task& Queue::Choose(Task& first) const {
  const auto is_close = [&](const Task* task) {
    return task != nullptr && !IsFarAhead(*task, first);
  };
  if (is_close(buddies_.next)) return *buddies_.next;
  if (is_close(buddies_.last)) return *buddies_.last;
  if (&first == buddies_.skip) {
    Task* second = &first == running() ? order().first() : EarlierOfRunningAnd(Order::After(first));
    if (is_close(second)) return *second;
  }
  return first;
}

inline void Queue::Run(Task& task) {
  SwitchTo(&task);
  Unmark(task);
  stint_ns_ = 0;
}

// A task that is picked again keeps its stint and its marks, as in kernels with group scheduling.
Task* Queue::Pick() {
  Charge();
  Task* first = EarlierOfRunningAnd(order().first());
  if (first == nullptr) return nullptr;
  Task& chosen = Choose(*first);
  if (&chosen != first) {
    system().Explain(*first, "has the least vruntime, but ",
                     IsBuddy(chosen) ? "is passed over for the buddy " : "has yielded to ",
                     chosen.name());
  }
  if (&chosen == running()) return &chosen;
  if (running() != nullptr && running() != first) {
    system().Explain(*running(), "gives way to ", chosen.name(), ": its vruntime is ",
                     running()->vruntime - first->vruntime, " ns above the least");
  }
  Run(chosen);
  return &chosen;
}

void Queue::PutBack() {
  Charge();
  SwitchTo(nullptr);
}

// ---- Leaving and changing ----

void Queue::Depart(Task& task, fair::Standing standing) {
  Charge();
  Unmark(task);
  task.above_floor = task.vruntime - floor_;
  Extract(task, standing);
  RaiseFloor();
}

void Queue::Change(Task& task, const ps_change_event& event) {
  if (!task.member()) {
    UpdateWeight(task);
    return;
  }
  const bool was_running = &task == running();
  if (event.change == PS_CHANGE_POLICY) {
    // The floor rises while the task is out, and carries the task up with it.
    Leave(task);
    UpdateWeight(task);
    Arrive(task);
  } else {
    Charge();
    Unmark(task);
    Extract(task, fair::Standing::kInTransit);
    UpdateWeight(task);
    Insert(task);
  }
  if (was_running) Run(task);
}

std::string Queue::Describe(const Task& task) const {
  return sdk::Text("vruntime ", task.vruntime.ns(), ", slice ", SliceNs(task),
                   &task == buddies_.next ? ", next" : "", &task == buddies_.last ? ", last" : "",
                   &task == buddies_.skip ? ", skip" : "");
}

}  // namespace plugsched::cfs

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::cfs::Cfs>(); }
