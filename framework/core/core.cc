// The life of a task, from its creation to its result.
#include "framework/core/core.h"

#include <utility>

#include "framework/core/cgroup_table.h"
#include "framework/core/deadline_admission.h"
#include "framework/core/loans.h"
#include "framework/core/realtime_limit.h"
#include "framework/core/throttler.h"
#include "framework/model/status.h"

namespace plugsched {

Core::Core(const Plugin& plugin, const CoreOptions& options, Host& host)
    : host_(host),
      seed_(options.seed),
      running_hook_(options.running_hook),
      clock_(options.hz),
      journal_(options.observers),
      cpus_(options.topology),
      cgroups_(std::make_unique<CgroupTable>(cpus_.size())),
      realtime_bandwidth_(options.realtime_limit),
      plugin_(NewInstance(plugin)),
      loans_(std::make_unique<Loans>()),
      throttler_(std::make_unique<Throttler>(*this)),
      classes_(*this, options.deadline_hrtick),
      cpus_to_review_(cpus_.size()) {
  if (realtime_bandwidth_)
    admission_ = std::make_unique<DeadlineAdmission>(*realtime_bandwidth_, cpus_);
  StartRealtimeLimit();
}

Core::~Core() = default;

absl::StatusOr<std::unique_ptr<Core>> Core::Create(const Plugin& plugin, const CoreOptions& options,
                                                   Host& host) {
  if (std::ssize(options.topology) > kMaxCpus)
    return BadInput("the machine has more than the limit of ", kMaxCpus, " CPUs");
  std::unique_ptr<Core> core(new Core(plugin, options, host));
  PS_RETURN_IF_ERROR(core->plugin_->Start(options.tunables));
  core->IntroduceCgroups();
  for (const CgroupSpec& settings : options.cgroups) core->SetCgroup(settings);
  PS_RETURN_IF_ERROR(core->status());
  return core;
}

std::unique_ptr<Instance> Core::NewInstance(const Plugin& plugin) {
  return std::make_unique<Instance>(
      plugin,
      Instance::Context{clock_, cpus_, timers_, journal_, tasks_, running_hook_, *this,
                        HasFairServer(plugin), realtime_bandwidth_.has_value()},
      seed_);
}

TaskId Core::AddTask(NewTask spec) {
  const Task* parent = Living(spec.parent);
  Task& task = tasks_.Add(std::move(spec.name), spec.group, plugin_->hooks().task_size, now());
  Inherit(task, parent, spec);
  task.realtime_priority = OwnPriority(task.policy);
  Record(EventKind::kCreated, task, 0, spec.parent);
  Introduce(task, spec.parent);
  if (task.task_class != TaskClass::kPlugin) classes_[task.task_class].OnJoin(task);
  if (admission_ != nullptr && task.policy.deadline()) admission_->Reserve(task);

  if (!spec.blocked) {
    task.account.Enter(RunState::kRunnable, now());
    Record(EventKind::kRunnable, task, 0, spec.parent);
    Admit(task, {spec.parent});
  }
  return task.id();
}

void Core::Inherit(Task& task, const Task* parent, NewTask& spec) {
  task.view.kind = spec.kind;
  task.view.process = task.view.id;
  if (parent != nullptr) {
    task.heir = static_cast<TaskId>(parent->view.process);
    if (spec.kind == PS_KIND_THREAD) task.view.process = parent->view.process;
    task.view.nice = parent->view.nice;
    if (!parent->policy.deadline()) task.policy = parent->policy;
    task.attributes = parent->attributes;
    task.affinity = parent->affinity;
  }
  task.view.nice = spec.nice.value_or(task.view.nice);
  task.policy = spec.policy.value_or(task.policy);
  PublishPolicy(task);
  Cgroup& inherited = parent != nullptr ? *parent->cgroup : cgroups_->root();
  JoinCgroup(task, spec.cgroup ? CgroupAt(*spec.cgroup) : inherited);
  SetInitialAttributes(task, spec.attributes);
  task.view.allowed = cpus_.all().raw();
  if (spec.allowed) task.affinity = *std::move(spec.allowed);
  Restrict(task);
  task.view.cpu = parent != nullptr ? parent->view.cpu : CpuSpan(task.view.allowed).First();
}

// Applies `given` on top of the task's inherited attributes, or else on top of the defaults.
void Core::SetInitialAttributes(Task& task, const std::vector<AttributeValue>& given) const {
  if (task.attributes.empty()) {
    for (const Tunable& attribute : plugin_->attributes())
      task.attributes.push_back(attribute.value);
  }
  for (const AttributeValue& attribute : given) task.attributes[attribute.index] = attribute.value;
  task.view.attributes = task.attributes.data();
}

void Core::Introduce(Task& task, TaskId parent) {
  task.task_class = classes_.ClassFor(task.policy, task.realtime_priority);
  task.under_quota = task.cgroup->limited != nullptr && !task.ahead_of_plugin();
  task.view.state = PS_TASK_NEW;
  Notify("task_created", plugin_->hooks().task_created, task, parent);
  if (task.task_class != TaskClass::kPlugin) task.view.state = PS_TASK_AWAY;
}

[[gnu::flatten]] void Core::Block(TaskId id, ps_sleep_kind kind, bool uninterruptible) {
  Task& task = tasks_[id];
  task.view.sleep_kind = kind;
  task.view.uninterruptible = uninterruptible ? 1 : 0;
  Record(EventKind::kBlocked, task, kind);
  Withdraw(task, PS_DEQUEUE_BLOCKED, RunState::kBlocked);
}

[[gnu::flatten]] void Core::Wake(TaskId id, Waker waker) {
  Task& task = tasks_[id];
  task.account.Wake(now());
  Record(EventKind::kRunnable, task, 0, waker.task);
  Admit(task, waker);
}

void Core::Yield(TaskId id) {
  Task& task = tasks_[id];
  if (!task.running()) return;
  decisions_since_progress_ = 0;
  Record(EventKind::kYielded, task);
  if (task.task_class == TaskClass::kPlugin) {
    cpus_.RequestPick(task.view.cpu, PS_PICK_YIELD);
  } else {
    classes_[task.task_class].Yield(task);
  }
}

void Core::Exec(TaskId id) {
  Record(EventKind::kExec, tasks_[id]);
  Notify("task_exec", plugin_->hooks().task_exec, tasks_[id], TaskId::kNone);
}

bool Core::WakeBeforeExit(TaskId waiter, TaskId exiting) {
  if ((plugin_->hooks().flags & PS_PLUGIN_WAKES_BEFORE_EXIT) == 0) return false;
  // A task that is killed while it sleeps or waits holds no CPU, and is about to free none.
  if (!tasks_[exiting].running()) return false;
  Wake(waiter, {.task = exiting, .next = PS_WAKER_EXITS});
  return true;
}

void Core::Exit(TaskId id) {
  Task& task = tasks_[id];
  End(task, PS_DEQUEUE_EXITED);
  task.view.state = PS_TASK_EXITED;
  Notify("task_exited", plugin_->hooks().task_exited, task, task.heir);
}

void Core::Reap(TaskId id, TaskId parent) {
  Notify("task_reaped", plugin_->hooks().task_reaped, tasks_[id], parent);
}

void Core::Release(TaskId id) {
  Task& task = tasks_[id];
  if (task.state() != RunState::kGone) {
    End(task, PS_DEQUEUE_LEFT);
    task.view.state = PS_TASK_AWAY;
  }
  Notify("task_released", plugin_->hooks().task_released, task, TaskId::kNone);
  LeaveCgroup(task);
  tasks_.Remove(task);
}

void Core::End(Task& task, ps_dequeue_reason reason) {
  const TaskId id = task.id();
  EndLoans(task);
  NoteLastStanding(id);
  Record(EventKind::kExited, task);
  if (task.runnable()) Withdraw(task, reason, RunState::kGone);
  if (admission_ != nullptr && task.policy.deadline()) admission_->Free(task, now(), false);
  if (task.task_class != TaskClass::kPlugin) classes_[task.task_class].OnLeave(task);
  Retire(task);
  tasks_.ResultOf(id).end = now();
}

void Core::Retire(Task& task) {
  tasks_.Retire(task, now());
  ChargeCgroup(task);
}

void Core::NoteLastStanding(TaskId id) {
  tasks_.ResultOf(id).priority = PriorityOf(id);
  tasks_.ResultOf(id).usage_estimate = UsageEstimateOf(id);
}

Task* Core::Living(TaskId id) const {
  Task* task = tasks_.Find(id);
  return task != nullptr && task->state() != RunState::kGone ? task : nullptr;
}

void Core::Notify(const char* name, void (*hook)(void*, const ps_task_event*), const Task& task,
                  TaskId parent) {
  if (!task.known_to_plugin) return;
  const Task* living = Living(parent);
  const ps_task_event event{sizeof(event), &task.view, living != nullptr ? &living->view : nullptr};
  plugin_->Call(name, hook, &event);
}

// Hands a task that has become runnable to its class, and to the throttler if it has a quota.
void Core::Admit(Task& task, Waker waker) {
  if (task.under_quota) [[unlikely]]
    throttler_->Add(task);
  EnqueueInClass(task, waker);
}

void Core::EnqueueInClass(Task& task, Waker waker) {
  decisions_since_progress_ = 0;
  if (task.task_class != TaskClass::kPlugin) {
    QueueInClass(task, QueueEnd::kBack);
  } else if (task.view.state == PS_TASK_BLOCKED) {
    Enqueue(task, PS_ENQUEUE_WOKEN, waker);
  } else {
    Enqueue(task, task.view.state == PS_TASK_NEW ? PS_ENQUEUE_NEW : PS_ENQUEUE_JOINED, waker);
  }
}

void Core::Enqueue(Task& task, ps_enqueue_reason reason, Waker waker) {
  const Task* by = waker.task != TaskId::kNone ? tasks_.Find(waker.task) : nullptr;
  if (by != nullptr && !by->known_to_plugin) by = nullptr;
  task.view.state = PS_TASK_WAITING;
  const ps_enqueue_event event{.size = sizeof(event),
                               .reason = reason,
                               .task = &task.view,
                               .waker = by != nullptr ? &by->view : nullptr,
                               .cpu = (by != nullptr ? by : &task)->view.cpu,
                               .waker_will_sleep = waker.will_sleep ? 1U : 0U,
                               .waker_next = waker.next};
  plugin_->Call("enqueue", plugin_->hooks().enqueue, &event);
}

// Takes a runnable task from its class, and off its CPU if it is on one.
void Core::Withdraw(Task& task, ps_dequeue_reason reason, RunState state) {
  const bool was_running = task.running();
  if (was_running) {
    TakeOffCpu(task, state);
  } else {
    task.account.Enter(state, now());
  }
  if (task.under_quota && throttler_->Remove(task)) [[unlikely]]
    return;
  DequeueFromClass(task, reason, was_running);
}

void Core::DequeueFromClass(Task& task, ps_dequeue_reason reason, bool was_running) {
  decisions_since_progress_ = 0;
  if (task.task_class != TaskClass::kPlugin) {
    UnqueueFromClass(task);
    return;
  }

  ps_pick_reason pick_reason = PS_PICK_VACATED;
  task.view.state = PS_TASK_AWAY;
  if (reason == PS_DEQUEUE_BLOCKED) {
    pick_reason = PS_PICK_BLOCKED;
    task.view.state = PS_TASK_BLOCKED;
  } else if (reason == PS_DEQUEUE_EXITED) {
    pick_reason = PS_PICK_EXITED;
    task.view.state = PS_TASK_EXITED;
  }
  if (was_running) cpus_.RequestPick(task.view.cpu, pick_reason);
  const ps_dequeue_event event{sizeof(event), reason, &task.view, was_running ? 1U : 0U};
  plugin_->Call("dequeue", plugin_->hooks().dequeue, &event);
}

TaskId Core::RunningOn(Cpu cpu) const {
  const Task* current = cpus_[cpu].current;
  return current != nullptr ? current->id() : TaskId::kNone;
}

int Core::PriorityOf(TaskId id) {
  const Task& task = tasks_[id];
  if (task.task_class != TaskClass::kPlugin) return classes_[task.task_class].PriorityOf(task);
  if (plugin_->hooks().priority == nullptr) return task.PriorityFromNice();
  return plugin_->Ask("priority", plugin_->hooks().priority, &task.view);
}

std::optional<int> Core::UsageEstimateOf(TaskId id) {
  const auto query = plugin_->hooks().usage_estimate;
  const int estimate = plugin_->Ask("usage_estimate", query, &tasks_[id].view);
  const bool known = query != nullptr && tasks_[id].task_class == TaskClass::kPlugin;
  return known && estimate >= 0 ? std::optional(estimate) : std::nullopt;
}

std::string Core::DumpPlugin() {
  std::string dump;
  const auto write = [](void* sink, const char* text) {
    if (text != nullptr) static_cast<std::string*>(sink)->append(text);
  };
  plugin_->Ask("dump", plugin_->hooks().dump, +write, &dump);
  return dump;
}

absl::StatusOr<RunResult> Core::Finish() {
  RunResult result{.scheduler = plugin_->plugin().name(),
                   .tunables = plugin_->tunables(),
                   .seed = seed_,
                   .hz = clock_.view().hz,
                   .cpus = cpus_.size(),
                   .elapsed = now()};
  for (int index = 0; index < tasks_.created(); ++index) {
    Task* task = Living(static_cast<TaskId>(index));
    if (task == nullptr) continue;
    NoteLastStanding(task->id());
    Retire(*task);
  }
  if (!plugin_->ejection()) PS_RETURN_IF_ERROR(status());
  AddNewTexts(plugin_->warnings(), plugin_warnings_);
  result.warnings = result.scheduler_warnings = plugin_warnings_;
  for (const Cpu cpu : cpus_.all()) {
    CpuAccount& account = cpus_[cpu].account;
    if (cpus_[cpu].current == nullptr) account.Occupy(now(), {});
    account.Vacate(now());
    result.idle += account.idle();
    result.overhead += account.overhead();
  }
  tasks_.Report(result);
  for (Cgroup* cgroup : cgroups_->All()) {
    if (cgroup->quota) throttler_->Finish(*cgroup);
  }
  result.cgroups = cgroups_->Results();
  result.knows_cgroups = plugin_->plugin().knows_cgroups();
  result.realtime_limit = realtime_bandwidth_;
  return result;
}

}  // namespace plugsched
