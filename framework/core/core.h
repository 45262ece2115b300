// The core: the dispatch loop and the accounting that the simulator and the live hosts share. A
// host reports what its tasks do. The core asks its own scheduling classes and the plugin what to
// run, checks the plugin's answers, and tells the host what each CPU runs. At each instant in which
// something happens, a host calls:
//
//   core.AdvanceTo(time);
//   core.Block(task, ...); core.Wake(other, ...);   // whatever the running tasks did
//   core.Settle();                                  // ticks, timers, then picks
//
// The host must do so again no later than NextDeadline(). Tasks are put on CPUs only in Settle.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/class_list.h"
#include "framework/core/host.h"
#include "framework/core/instance.h"
#include "framework/model/result.h"

namespace plugsched {

class CgroupTable;
class DeadlineAdmission;
class Loans;
class Throttler;

// The machine and the settings with which a core starts.
struct CoreOptions {
  Topology topology{1};
  std::vector<Setting> tunables;
  int hz = 1000;
  uint64_t seed = 1;
  std::vector<Observer*> observers;

  // If this is set, the core stores there the name of the running hook, or null between hooks.
  const char** running_hook = nullptr;

  // See Workload for these.
  std::vector<CgroupSpec> cgroups;
  std::optional<Bandwidth> realtime_limit;
  bool deadline_hrtick = false;
};

// A value for one of the plugin's per-task attributes.
struct AttributeValue {
  int index = 0;  // in Instance::attributes()
  int64_t value = 0;
};

// A task to be added. A property that is not set is inherited from the parent, or else has its
// default value. The deadline policy is never inherited, as with Linux's SCHED_FLAG_RESET_ON_FORK.
struct NewTask {
  std::string name;
  int group = 0;
  ps_task_kind kind = PS_KIND_PROCESS;
  TaskId parent = TaskId::kNone;
  std::optional<int> nice;
  std::optional<Policy> policy;
  std::optional<CpuSet> allowed;
  std::vector<AttributeValue> attributes;
  bool blocked = false;  // the task starts asleep
  std::optional<std::string> cgroup;
};

// What woke a task. If `task` is kNone, it was an interrupt on the CPU where the sleeper last ran.
struct Waker {
  TaskId task = TaskId::kNone;
  bool will_sleep = false;
  ps_waker_next next = will_sleep ? PS_WAKER_BLOCKS_NOW : PS_WAKER_CONTINUES;
};

// Schedules one machine's tasks under one plugin at a time, and accounts for their time.
class Core final : public Inspector, private QueueListener {
 public:
  // A tunable that the plugin refuses gives InvalidArgument, and a fault gives Aborted.
  static absl::StatusOr<std::unique_ptr<Core>> Create(const Plugin& plugin,
                                                      const CoreOptions& options, Host& host);
  ~Core() override;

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

  // Replaces the running plugin with a new instance of `plugin`, and hands every task over to it.
  // `attributes_of` gives each task's attributes under the new plugin. If the handover fails, the
  // core must not be used again.
  using AttributeSource = std::function<absl::StatusOr<std::vector<AttributeValue>>(TaskId)>;
  absl::Status HandOver(const Plugin& plugin, const std::vector<Setting>& tunables,
                        const AttributeSource& attributes_of);

  // ---- The life of a task ----

  TaskId AddTask(NewTask spec);
  void Block(TaskId id, ps_sleep_kind kind, bool uninterruptible);  // the task must be runnable
  void Wake(TaskId id, Waker waker = {});                           // the task must be blocked
  void Yield(TaskId id);
  void Exec(TaskId id);
  // A host calls this just before Exit, if the exit wakes the blocked task `waiter`. If the wake-up
  // must instead follow the exit, this does nothing and returns false.
  bool WakeBeforeExit(TaskId waiter, TaskId exiting);
  void Exit(TaskId id);  // the task may be in any state
  void Reap(TaskId id, TaskId parent);
  void Release(TaskId id);  // the last call for a task, whether or not it has exited

  // ---- A task's properties. `by` is set when another task makes the change. ----

  void Rename(TaskId id, std::string name, int group);
  void Renice(TaskId id, int nice, TaskId by = TaskId::kNone);
  void SetPolicy(TaskId id, Policy policy, TaskId by = TaskId::kNone);
  void SetAffinity(TaskId id, const CpuSet& allowed, TaskId by = TaskId::kNone);
  void SetAttribute(TaskId id, AttributeValue attribute, TaskId by = TaskId::kNone);
  void MoveToCgroup(TaskId id, std::string_view path, TaskId by = TaskId::kNone);

  // The core accepts any properties. These two say why Linux would have refused the ones that the
  // task has just got: its deadline reservation, or an affinity outside the CPUs of its cgroup.
  absl::Status CheckAdmission(TaskId id);
  absl::Status CheckAffinity(TaskId id) const;

  // Priority inheritance: the blocked `waiters` lend their priority to `holder` from now on, or
  // stop lending if `holder` is kNone. Before the call they must all have the same holder, or none.
  void Lend(std::span<const TaskId> waiters, TaskId holder);

  // Like Lend, for the waiters of a numbered lock, whose loans can then be passed on with the lock.
  void LendThrough(int64_t lock, std::span<const TaskId> waiters, TaskId holder);

  // This only informs the observers that a blocked task waits for a lock that `holder` has.
  void NoteLockAwaited(TaskId waiter, int lock, std::string_view name, TaskId holder) {
    Record(EventKind::kLockAwaited, tasks_[waiter], lock, holder, name);
  }

  // A lock has passed to one of its waiters. Any others that lend through it now lend to that task.
  void PassLock(int lock, TaskId new_holder);

  // Forgets every wake latency so far, at the end of a warm-up.
  void ForgetWakeLatencies() { tasks_.ForgetWakeLatencies(); }

  // Ends the run with an error that is not the plugin's fault.
  void Abort(absl::Status error) { plugin_->Abort(std::move(error)); }

  // ---- Control groups. One that is named but does not exist gets the default settings. ----

  // Creates or changes a cgroup other than the root. The settings must be within their ranges.
  void SetCgroup(const CgroupSpec& settings);
  // Fails unless the cgroup's children are removed, and its tasks are moved or released.
  absl::Status RemoveCgroup(std::string_view path);

  // ---- Queries ----

  // The status is an error after Abort, or once the plugin has broken a rule. The host should then
  // stop.
  const absl::Status& status() const { return plugin_->fault(); }
  TaskId RunningOn(Cpu cpu) const;
  bool IsLiving(TaskId id) const { return Living(id) != nullptr; }
  bool IsAboutToPick(Cpu cpu) const { return cpus_[cpu].view.pending_pick != 0 || placement_due_; }
  const Task& task(TaskId id) const { return tasks_[id]; }
  const std::string& NameOf(TaskId id) const { return tasks_.NameOf(id); }
  int PriorityOf(TaskId id) override;
  std::optional<int> UsageEstimateOf(TaskId id) override;
  std::string DumpPlugin() override;
  uint64_t seed() const { return seed_; }
  const Instance& plugin() const { return *plugin_; }

  // Ends the accounting at the present time; the core must not be used afterwards. The result lists
  // tasks in order of id, and its groups have no names.
  absl::StatusOr<RunResult> Finish();

 private:
  friend class SchedulingClass;
  friend class Throttler;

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
  void EnqueueInClass(Task& task, Waker waker);
  void Enqueue(Task& task, ps_enqueue_reason reason, Waker waker);
  void Withdraw(Task& task, ps_dequeue_reason reason, RunState state);
  void DequeueFromClass(Task& task, ps_dequeue_reason reason, bool was_running);
  void End(Task& task, ps_dequeue_reason reason);
  void NoteLastStanding(TaskId id);
  void Retire(Task& task);

  // properties.cc: changes to a task, and the class that follows from them.
  static void PublishPolicy(Task& task);
  bool Restrict(Task& task);
  void UpdateAllowedCpus(Task& task, TaskId by);
  void NotifyChange(Task& task, ps_change_event event, TaskId by);
  bool LeaveClass(Task& task, Policy policy);
  void JoinClass(Task& task);

  // inheritance.cc: priority inheritance.
  void EndLoans(Task& task);
  void ReviewLoans(Task* holder);
  void NotifyOfLenders(Task& holder);
  void OnLenderChanged(const ps_task& view) override;

  // dispatch.cc: ticks, timers and the plugin's picks.
  template <bool kWithinQuotas>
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

  // cgroups.cc: the core's side of control groups.
  Cgroup& CgroupAt(std::string_view path);
  void StartQuota(Cgroup& cgroup);
  void Introduce(Cgroup& cgroup);
  void IntroduceCgroups();
  void ChangeCgroup(Cgroup& cgroup, const CgroupSpec& settings);
  static void JoinCgroup(Task& task, Cgroup& cgroup);
  void LeaveCgroup(Task& task) const;
  void ChargeCgroup(Task& task) const;
  bool LeaveQuota(Task& task);
  void JoinQuota(Task& task, bool enqueue);
  void OnCgroupOccupied(const ps_cgroup& view, Cpu cpu, bool occupied) override;
  void OnTaskQueued(const ps_task& view, Cpu cpu) override;

  // limits.cc: the core's side of quotas, deadline budgets and the real-time limit.
  bool HasFairServer(const Plugin& plugin) const;
  void StartRealtimeLimit();
  void WantChargeTick();
  void FireChargeTick();
  void DecideWithinLimits();
  void MarkThrottled(Task& task, int64_t cause, std::string_view reason);
  void MarkUnthrottled(Task& task);

  Host& host_;
  uint64_t seed_;
  const char** running_hook_;
  Clock clock_;
  TimerQueue timers_;
  Journal journal_;
  TaskTable tasks_;
  CpuTable cpus_;
  std::unique_ptr<CgroupTable> cgroups_;
  std::optional<Bandwidth> realtime_bandwidth_;
  std::unique_ptr<Instance> plugin_;  // after tasks_ and cgroups_, whose storage must outlive it

  std::vector<std::string> plugin_warnings_;  // of the plugins that have been replaced

  std::unique_ptr<Loans> loans_;
  std::vector<TaskId> stale_lenders_;  // whose rank the plugin must be asked for

  std::unique_ptr<Throttler> throttler_;
  std::unique_ptr<RealtimeLimit> realtime_limit_;  // null if real-time tasks are not limited
  std::unique_ptr<DeadlineAdmission> admission_;   // null without realtime_bandwidth_
  bool charge_tick_is_set_ = false;

  ClassList classes_;      // after cpus_, which the classes read while they are constructed
  CpuSet cpus_to_review_;  // CPUs that were taken from the plugin, and may be empty again

  // These let Settle skip the classes and the limits in the many instants in which they have
  // nothing to do.
  bool placement_due_ = false;  // the classes ahead of the plugin must place their tasks again
  bool has_limits_ = false;     // the run has had a quota or a real-time limit
  int runnable_behind_plugin_ = 0;

  int64_t decisions_since_progress_ = 0;
};

}  // namespace plugsched
