// The one dispatch loop and the one accountant. A host reports what its tasks do; the core runs the
// real-time class, asks the plugin about the rest, checks its answers, and tells the host what each
// CPU runs. At each instant in which something happens, a host goes:
//
//   core.AdvanceTo(time);
//   core.Block(task, ...); core.Wake(other, ...);   // whatever the running tasks did
//   core.Settle();                                  // ticks, timers, then picks
//
// and comes back no later than NextDeadline(). Decisions are carried out only in Settle.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/class_list.h"
#include "framework/core/host.h"
#include "framework/core/instance.h"
#include "framework/model/result.h"

namespace plugsched {

struct CoreOptions {
  Topology topology{1};
  std::vector<Setting> tunables;
  int hz = 1000;
  uint64_t seed = 1;
  std::vector<Observer*> observers;

  // If given, it always holds the name of the hook that is running, or null.
  const char** running_hook = nullptr;
};

struct AttributeValue {
  int index = 0;  // in Core::attributes()
  int64_t value = 0;
};

// What is absent comes from the parent, or else is the default.
struct NewTask {
  std::string name;
  int group = 0;
  ps_task_kind kind = PS_KIND_PROCESS;
  TaskId parent = TaskId::kNone;
  std::optional<int> nice;
  std::optional<Policy> policy;
  std::optional<CpuSet> allowed;
  std::vector<AttributeValue> attributes;
  bool blocked = false;  // it arrives asleep
};

// Without a task, an interrupt on the CPU where the sleeper last ran.
struct Waker {
  TaskId task = TaskId::kNone;
  bool will_sleep = false;
};

class Core final : public Inspector {
 public:
  // A tunable that the plugin refuses gives InvalidArgument, and a fault gives Aborted.
  static absl::StatusOr<std::unique_ptr<Core>> Create(const Plugin& plugin,
                                                      const CoreOptions& options, Host& host);

  // ---- Time ----

  Time now() const { return clock_.now(); }
  Time NextDeadline() const {
    const bool ticks = plugin_->hooks().tick != nullptr && !cpus_.ticking().empty();
    return std::min(timers_.NextDue(), ticks ? clock_.next_tick() : kNever);
  }
  void AdvanceTo(Time time) {
    if (time == now()) return;
    journal_.Pause(now(), time, *this);
    clock_.AdvanceTo(time);
    decisions_since_progress_ = 0;
  }
  void Settle();
  void SetHostTimer(Time due, uint64_t key) { timers_.Add(due, TimerOwner::kHost, key); }

  // Replaces the plugin with a fresh instance of this one, and hands every task over. The host says
  // what attributes each has under the new plugin. After a failure the core is of no use.
  using AttributeSource = std::function<absl::StatusOr<std::vector<AttributeValue>>(TaskId)>;
  absl::Status HandOver(const Plugin& plugin, const std::vector<Setting>& tunables,
                        const AttributeSource& attributes_of);

  // ---- The life of a task ----

  TaskId AddTask(NewTask spec);
  void Block(TaskId id, ps_sleep_kind kind, bool uninterruptible);  // of a runnable task
  void Wake(TaskId id, Waker waker = {});                           // of a blocked task
  void Yield(TaskId id);
  void Exec(TaskId id);
  void Exit(TaskId id);  // in any state
  void Reap(TaskId id, TaskId parent);
  void Release(TaskId id);  // the last word on a task, whether or not it has exited

  // ---- Its properties. `by` is the task that makes the change, if it is another. ----

  void Rename(TaskId id, std::string name, int group);
  void Renice(TaskId id, int nice, TaskId by = TaskId::kNone);
  void SetPolicy(TaskId id, Policy policy, TaskId by = TaskId::kNone);
  void SetAffinity(TaskId id, const CpuSet& allowed, TaskId by = TaskId::kNone);
  void SetAttribute(TaskId id, AttributeValue attribute, TaskId by = TaskId::kNone);

  // The blocked `waiters` lend their priority to `holder` from now on; or, for kNone, to nobody.
  // All must have been lending to the same task, or to none.
  void Lend(std::span<const TaskId> waiters, TaskId holder);

  // For observers alone: a blocked task waits for a lock that `holder` has; and the lock passes to
  // one of its waiters.
  void NoteLockAwaited(TaskId waiter, int lock, std::string_view name, TaskId holder) {
    Record(EventKind::kLockAwaited, tasks_[waiter], lock, holder, name);
  }
  void NoteLockPassed(TaskId heir, int lock) { Record(EventKind::kLockPassed, tasks_[heir], lock); }

  // ---- Looking ----

  // Not ok once the plugin has broken a rule. The host should then stop.
  const absl::Status& status() const { return plugin_->fault(); }
  TaskId RunningOn(Cpu cpu) const;
  bool IsLiving(TaskId id) const { return Living(id) != nullptr; }
  bool IsAboutToPick(Cpu cpu) const { return cpus_[cpu].view.pending_pick != 0 || placement_due_; }
  const Task& task(TaskId id) const { return tasks_[id]; }
  const std::string& NameOf(TaskId id) const { return tasks_.NameOf(id); }
  int PriorityOf(TaskId id) override;
  std::optional<int> UsageEstimateOf(TaskId id) override;
  std::string DumpPlugin();
  const Instance& plugin() const { return *plugin_; }

  // Closes the books at the present time; the core is of no use afterwards. Tasks are in order of
  // id, and groups have no names.
  absl::StatusOr<RunResult> Finish();

 private:
  friend class SchedulingClass;

  Core(const Plugin& plugin, const CoreOptions& options, Host& host);

  // core.cc: what hosts report.
  void Record(EventKind kind, const Task& task, int64_t value = 0, TaskId other = TaskId::kNone,
              std::string_view text = {}) {
    Event& event = journal_.Next();
    event.time = now();
    event.kind = kind;
    event.task = task.id();
    event.other = other;
    event.cpu = task.view.cpu;
    event.value = value;
    event.view = &task.view;
    journal_.Announce(event, text);
  }
  std::unique_ptr<Instance> NewInstance(const Plugin& plugin);
  Task* Living(TaskId id) const;
  void SetInitialAttributes(Task& task, const std::vector<AttributeValue>& given) const;
  void Introduce(Task& task, TaskId parent);
  void Inherit(Task& task, const Task* parent, NewTask& spec);
  void Notify(const char* name, void (*hook)(void*, const ps_task_event*), const Task& task,
              TaskId parent);
  void Admit(Task& task, Waker waker);
  void Enqueue(Task& task, ps_enqueue_reason reason, Waker waker);
  void Withdraw(Task& task, ps_dequeue_reason reason, RunState state);
  void End(Task& task, ps_dequeue_reason reason);
  void NoteLastStanding(TaskId id);

  // properties.cc: changes to a task, and the class that follows from them.
  void Restrict(Task& task, const CpuSet& allowed);
  void NotifyChange(Task& task, ps_change change, TaskId by, int64_t old_value = 0,
                    int attribute = 0);
  bool LeaveClass(Task& task, Policy policy);
  void JoinClass(Task& task);
  void ReviewLoans(Task* holder);

  // dispatch.cc: ticks, timers and the plugin's picks.
  void Pick(Cpu cpu);
  void RefusePick(Cpu cpu, TaskId id);
  void EnqueueDisplaced(Task& task, Cpu cpu);
  void JudgeDecisions(const char* what);
  void FireOwnTimer(const Timer& timer);
  void CountDecision(const char* what);
  bool PutOnCpu(Task& task, Cpu cpu);
  void TakeOffCpu(Task& task, RunState state);

  // classes.cc: the core's side of the scheduling classes.
  void QueueInClass(Task& task, QueueEnd end);
  void UnqueueFromClass(Task& task);
  void Requeue(Task& task, QueueEnd end);
  bool RunFromClass(Task& task, Cpu cpu);
  void StopInClass(Task& task);
  uint64_t SetClassTimer(Time due, TaskClass owner, uint32_t key);
  void FireClassTimer(const Timer& timer);
  void PlaceAheadOfPlugin();
  void PlaceBehindPlugin();
  void TakeCpu(Cpu cpu);
  void ReturnEmptyCpus();

  Host& host_;
  uint64_t seed_;
  const char** running_hook_;
  Clock clock_;
  TimerQueue timers_;
  Journal journal_;
  TaskTable tasks_;
  CpuTable cpus_;
  std::unique_ptr<Instance> plugin_;  // after tasks_, whose storage must outlast it

  ClassList classes_;      // after cpus_, which the classes read while they are constructed
  CpuSet cpus_to_review_;  // CPUs that were taken from the plugin, and may be empty again

  // These two let Settle skip the classes in the many instants in which they have nothing to do.
  bool placement_due_ = false;  // the classes ahead of the plugin must place their tasks again
  int runnable_behind_plugin_ = 0;

  int64_t decisions_since_progress_ = 0;
};

}  // namespace plugsched
