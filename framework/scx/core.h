// The sched_ext core: the part of Linux 6.12 that lies between the kernel's scheduler events and a
// BPF scheduler's hooks. Here the events come through the plugin ABI.
//
//   wake-up   select_cpu -> runnable -> enqueue -> a dispatch queue, or the scheduler's custody
//   pick      dispatch, until the CPU's local queue has a task -> stopping -> enqueue -> running
//   block     dequeue, if in custody -> stopping -> quiescent
//
// docs/sched-ext.md says what was checked against a real kernel, and what is not modelled.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/bpf/vm.h"
#include "framework/scx/cpu_state.h"
#include "framework/scx/ejection.h"
#include "framework/scx/idle_cpus.h"
#include "framework/scx/ops.h"
#include "framework/scx/task_table.h"
#include "plugsched/abi.h"

namespace plugsched::scx {

struct CoreOptions {
  bpf::Limits limits;
  std::vector<std::string> harmless;  // unmodelled fields, hooks and programs that need no warning
  std::string ejection_doubt;         // why a real kernel might not agree, if there is a reason
};

// The code of the scheduler that is running, and on whose behalf.
struct Caller {
  const char* name = nullptr;  // such as "ops.enqueue"; null while none runs
  Context context = kInOtherLockedHook;
  Task* subject = nullptr;  // the task that the hook is about
};

// Any method may throw an Ejection or a bpf::Fault, and must be called within Guard.
class Core final : public bpf::Kernel {
 public:
  // Schedulers take the time 0 for "never", so their clock starts well above it.
  static constexpr int64_t kBootTimeNs = 100'000'000'000;

  // All that the arguments refer to must outlive the core.
  Core(const ps_services& services, const bpf::Object& object, const Ops& ops,
       KernelVersion version, const CoreOptions& options);

  // Runs one event of the plugin ABI. An exception is reported through the services.
  template <class Event>
  void Guard(Event event) {
    try {
      event();
      FinishEvent();
    } catch (const std::exception& error) {
      Report(error);
    }
  }

  // ---- Start-up, in this order (core.cc) ----

  void AddFlags(uint64_t flags) { flags_ |= flags; }
  int64_t RunSyscallProgram(const bpf::Program& program, Address argument, Cpu cpu);
  void Init();
  void FinishSetUp();

  // ---- The hooks of the plugin ABI (task_events.cc, pick.cc, cgroups.cc, core.cc, dump.cc) ----

  void TaskCreated(const ps_task_event* event);
  void Enqueue(const ps_enqueue_event* event);
  void Dequeue(const ps_dequeue_event* event);
  void TaskChanged(const ps_change_event* event);
  void TaskExec(const ps_task_event* event);
  void TaskReleased(const ps_task_event* event);
  ps_task_id Pick(const ps_pick_event* event);
  void Tick(const ps_tick_event* event);
  void CpuTaken(const ps_cpu* cpu);
  void CgroupCreated(const ps_cgroup* view);
  void CgroupChanged(const ps_cgroup* view);
  void CgroupReleased(const ps_cgroup* view);
  void Timer(uint64_t key);
  std::string Dump() const;

  // ---- For kfuncs (queues.cc, pick.cc, core.cc) ----

  // These eject the scheduler if it may not call the kfunc now, or if there is no such CPU.
  void Require(unsigned contexts, const char* action) const {
    if ((contexts & caller_.context) == 0) Eject(caller_.name, " may not ", action);
  }
  CpuState& CheckedCpu(int32_t cpu) {
    if (cpu < 0 || cpu >= vm_.cpus()) RefuseCpu(cpu);
    return cpus_[cpu];
  }

  void RequestInsertion(Task& task, uint64_t dsq_id, uint64_t flags) {
    if (caller_.context == kInDispatch) {
      BufferInsertion(task, dsq_id, flags);
      return;
    }
    if (&task != caller_.subject || task.direct_insertion) RefuseDirectInsertion(task);
    task.direct_insertion = Insertion{&task, dsq_id, flags, caller_.name, vm_.site()};
  }
  void CancelInsertion();
  size_t FreeInsertionSlots() const { return max_batch_ - buffer_.size(); }
  bool Consume(uint64_t dsq_id);
  void MoveQueuedTask(Task& task, uint64_t dsq_id, uint64_t flags);
  uint32_t ReenqueueLocal();
  int CreateQueue(uint64_t id, int node);
  void DestroyQueue(uint64_t id);
  DispatchQueue* FindUserQueue(uint64_t id) {
    DispatchQueue* cached = queue_cache_[id % queue_cache_.size()];
    return cached != nullptr && cached->id() == id ? cached : FindUncachedQueue(id);
  }

  void Kick(CpuState& cpu, uint64_t flags);
  // Claims an idle CPU for the task, or returns kNoCpu.
  Cpu SelectIdleCpu(CpuSpan allowed, Cpu previous, uint64_t wake_flags, uint64_t flags);

  // What the kernel calls `current`, and a CPU's `rq->curr`.
  Task& CurrentTask() { return waker_ != nullptr ? *waker_ : TaskOn(here()); }
  Task& TaskOn(CpuState& cpu);
  Address RunQueueOf(CpuState& cpu);

  CpuState& here() { return cpus_[here_]; }
  const Caller& caller() const { return caller_; }
  bool HasFlag(uint64_t flag) const { return (flags_ & flag) != 0; }
  bool tracks_idle_cpus() const {
    return ops_[Hook::kUpdateIdle] == nullptr || HasFlag(kOpsKeepBuiltInIdle);
  }
  KernelVersion version() const { return version_; }
  const ps_services& services() const { return services_; }
  bpf::Vm& vm() { return vm_; }
  TaskTable& tasks() { return tasks_; }
  IdleCpus& idle() { return idle_; }
  [[gnu::cold, gnu::noinline]] void Warn(const std::string& message) const {
    services_.warn(services_.core, message.c_str());
  }

  // ---- bpf::Kernel ----

  int64_t NowNs() const override {
    return kBootTimeNs + std::max(services_.clock->now_ns, earliest_ns_);
  }
  int CurrentCpu() const override { return here_; }
  uint64_t Random() override { return services_.random(services_.core); }
  bool WantsLog() const override { return services_.logging != 0; }
  void Log(const std::string& line) override { services_.log(services_.core, here_, line.c_str()); }
  void OnUnmodelled(const std::string& name) override;
  void SetTimer(Address timer, int64_t due_ns) override;
  void CancelTimer(Address timer) override { services_.cancel_timer(services_.core, timer); }
  Address PerCpuAddress(std::string_view variable, int cpu) override;

 private:
  // A real pick comes just after the tick that causes it, so a slice of k ticks lasts k + 1. From
  // the first pick of an instant on, the scheduler's clock is therefore this much ahead.
  static constexpr int64_t kPickDelayNs = 1;

  // The keys of the core's own timers. A BPF timer's key is its address, which is far larger.
  static constexpr uint64_t kWatchdogKey = 0;
  static constexpr uint64_t kOverdueKey = 1;
  static constexpr uint64_t kFirstFollowUpKey = 2;

  // core.cc
  // A kfunc that calls a hook must put `caller_` back afterwards.
  [[gnu::always_inline]] uint64_t Call(Hook hook, Task* subject,
                                       std::initializer_list<uint64_t> arguments) {
    if (ops_[hook] == nullptr) return 0;
    // An exception leaves `caller_` as it is, so that its report can name the hook.
    caller_ = {InfoOf(hook).name, InfoOf(hook).context, subject};
    const uint64_t result = vm_.Run(*ops_[hook], arguments);
    caller_.name = nullptr;
    return result;
  }
  void CallChecked(Hook hook, Task* subject, std::initializer_list<uint64_t> arguments,
                   const char* request = nullptr);
  Address Arguments(const HookArguments& arguments);
  uint64_t OpsMember(std::string_view name) const;
  Task& RealtimeStandIn(CpuState& cpu);
  [[noreturn]] static void RefuseCpu(int32_t cpu);
  void CheckOps();
  void WarnOfWhatNeverRuns() const;
  bool IsHarmless(std::string_view name) const;
  void FinishEvent() {
    if (!kicked_.empty()) DeliverKicks();
    waker_ = nullptr;
    interrupt_ = 0;
    is_picking_ = false;
    vm_.Reclaim();
  }
  template <class... Parts>
  void Explain(const Task& task, const Parts&... parts) const {
    if (services_.listening != 0) [[unlikely]]
      Say(task, parts...);
  }
  template <class... Parts>
  [[gnu::cold, gnu::noinline]] void Say(const Task& task, const Parts&... parts) const {
    services_.explain(services_.core, task.view, absl::StrCat(parts...).c_str());
  }

  // ejection.cc
  int64_t WaitOf(const Task& task) const {
    return NowNs() - task.waiting_since_ns.value_or(NowNs());
  }
  const Task* LongestWaiter() const;
  void RunWatchdog();
  void WarnIfOverdue() const;
  std::string Located(const std::string& message) const;
  void Report(const std::exception& error);
  void ReportEjection(const Ejection& ejection);
  void RunExitHooks(const Ejection& ejection);

  // task_events.cc
  void EnterClass(Task& task);
  void Join(Task& task);
  void Wake(Task& task, const ps_enqueue_event& event);
  Cpu SelectCpu(Task& task, uint64_t wake_flags);
  Cpu AllowedCpuNear(const Task& task, Cpu cpu) const;
  void BecomeRunnable(Task& task, uint64_t flags);
  void BecomeQuiescent(Task& task, uint64_t flags);
  void Enable(Task& task);
  void Disable(Task& task);
  void ApplyChange(Task& task, const ps_change_event& event);
  void MoveIfBarred(Task& task);
  void Free(Task& task);
  bool IsCurrent(const Task& task) const { return cpus_[task.cpu()].current == &task; }

  // queues.cc
  void EnqueueTask(Task& task, uint64_t flags);
  void TakeFromScheduler(Task& task, uint64_t dequeue_flags);
  void BufferInsertion(Task& task, uint64_t dsq_id, uint64_t flags);
  [[noreturn]] void RefuseDirectInsertion(const Task& task) const;
  void Insert(const Insertion& insertion, Cpu local_cpu);
  void InsertLocal(Task& task, CpuState& cpu, uint64_t flags);
  void ExplainInsertion(const Task& task, const char* by) const;
  void ExplainConsumption(const Task& task) const;
  void FlushInsertions();
  DispatchQueue* FindUncachedQueue(uint64_t id);
  bool ConsumeFrom(DispatchQueue& queue);
  DispatchQueue& GlobalQueueOf(Cpu cpu) { return global_queues_[services_.cpus[cpu]->node]; }

  // pick.cc
  void Schedule(CpuState& cpu);
  void ScheduleEarly(CpuState& cpu);
  void Acquire(CpuState& cpu);
  bool Balance(CpuState& cpu);
  void SwitchTo(CpuState& cpu, Task* next);
  void StartRunning(Task& task);
  void PutBack(Task& task, uint64_t enqueue_flags);
  void Displace(CpuState& cpu, std::optional<PreemptReason> reason);
  void SetCurrent(CpuState& cpu, Task* task);
  void SetIdle(CpuState& cpu, bool idle);
  void Charge(Task& task) const;
  void Reschedule(CpuState& cpu) const;
  void ScheduleFollowUp(const CpuState& cpu, int64_t delay_ns) const;
  void FollowUp(CpuState& cpu);
  void DeliverKicks();

  const ps_services& services_;
  const Ops& ops_;
  KernelVersion version_;
  const CoreOptions& options_;
  bpf::Vm vm_;
  TaskTable tasks_;
  IdleCpus idle_;
  std::vector<CpuState> cpus_;
  std::vector<DispatchQueue> global_queues_;  // by node
  std::map<uint64_t, DispatchQueue> user_queues_;
  // Many schedulers have a queue for each CPU, and look several up for each pick.
  std::array<DispatchQueue*, 2048> queue_cache_{};

  int64_t earliest_ns_ = 0;  // the least that the clock may read
  uint64_t flags_ = 0;
  size_t max_batch_ = 0;
  int64_t timeout_ns_ = 0;
  Address arguments_ = 0;      // a HookArguments
  Address preempt_count_ = 0;  // one word, for whichever CPU the event is on

  // The state of the present event.
  Cpu here_ = 0;
  Task* waker_ = nullptr;
  uint64_t interrupt_ = 0;  // kInHardInterrupt or kInSoftInterrupt
  bool is_picking_ = false;
  Caller caller_;
  std::optional<Insertion> failed_insertion_;  // its hook may have returned before the error
  std::vector<Insertion> buffer_;              // from ops.dispatch
  int dispatched_ = 0;                         // how many tasks this call of ops.dispatch has moved
  std::vector<Cpu> kicked_;
};

}  // namespace plugsched::scx
