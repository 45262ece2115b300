// The life of a task, from its creation to its result.
#include "framework/core/core.h"

#include <utility>

#include "framework/model/status.h"

namespace plugsched {

Core::Core(const Plugin& plugin, const CoreOptions& options, Host& host)
    : host_(host),
      seed_(options.seed),
      running_hook_(options.running_hook),
      clock_(options.hz),
      journal_(options.observers),
      cpus_(options.topology),
      plugin_(NewInstance(plugin)),
      classes_(*this),
      cpus_to_review_(cpus_.size()) {}

absl::StatusOr<std::unique_ptr<Core>> Core::Create(const Plugin& plugin, const CoreOptions& options,
                                                   Host& host) {
  std::unique_ptr<Core> core(new Core(plugin, options, host));
  PS_RETURN_IF_ERROR(core->plugin_->Start(options.tunables));
  return core;
}

std::unique_ptr<Instance> Core::NewInstance(const Plugin& plugin) {
  return std::make_unique<Instance>(
      plugin, Instance::Context{clock_, cpus_, timers_, journal_, tasks_, running_hook_}, seed_);
}

TaskId Core::AddTask(NewTask spec) {
  const Task* parent = Living(spec.parent);
  Task& task = tasks_.Add(std::move(spec.name), spec.group, plugin_->hooks().task_size, now());
  Inherit(task, parent, spec);
  task.realtime_priority = task.policy.realtime_priority;
  Record(EventKind::kCreated, task, 0, spec.parent);
  Introduce(task, spec.parent);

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
    task.policy = parent->policy;
    task.attributes = parent->attributes;
    if (!spec.allowed && parent->view.restricted != 0) spec.allowed = parent->allowed;
  }
  task.view.nice = spec.nice.value_or(task.view.nice);
  task.policy = spec.policy.value_or(task.policy);
  task.view.policy = task.policy.kind;
  task.view.realtime_priority = task.policy.realtime_priority;
  SetInitialAttributes(task, spec.attributes);
  task.view.allowed = cpus_.all().raw();
  if (spec.allowed) Restrict(task, *spec.allowed);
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
    Requeue(task, QueueEnd::kBack);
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
  tasks_.Remove(task);
}

void Core::End(Task& task, ps_dequeue_reason reason) {
  const TaskId id = task.id();
  if (task.lends_to != nullptr) Lend({&id, 1}, TaskId::kNone);
  std::vector<TaskId> lenders;
  for (const Task& lender : task.lenders) lenders.push_back(lender.id());
  Lend(lenders, TaskId::kNone);

  NoteLastStanding(id);
  Record(EventKind::kExited, task);
  if (task.runnable()) Withdraw(task, reason, RunState::kGone);
  tasks_.Retire(task, now());
  tasks_.ResultOf(id).end = now();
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

// Hands a runnable task that is on no CPU to its class.
void Core::Admit(Task& task, Waker waker) {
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
  const Task* by = tasks_.Find(waker.task);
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
  decisions_since_progress_ = 0;
  const bool was_running = task.running();
  if (was_running) {
    TakeOffCpu(task, state);
  } else {
    task.account.Enter(state, now());
  }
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
    tasks_.Retire(*task, now());
  }
  PS_RETURN_IF_ERROR(status());
  for (const Cpu cpu : cpus_.all()) {
    CpuAccount& account = cpus_[cpu].account;
    if (cpus_[cpu].current == nullptr) account.Occupy(now(), {});
    account.Vacate(now());
    result.idle += account.idle();
    result.overhead += account.overhead();
  }
  tasks_.Report(result);
  return result;
}

}  // namespace plugsched
