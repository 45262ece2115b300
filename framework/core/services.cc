#include "framework/core/services.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace plugsched {
namespace {

constexpr size_t kMaxPluginWarnings = 100;

Instance& InstanceOf(ps_core* core) { return *reinterpret_cast<Instance*>(core); }

std::string TextOf(const char* text) { return text != nullptr ? Printable(text) : ""; }

Tunable Copy(const ps_tunable& declared) {
  Tunable tunable{.name = TextOf(declared.name),
                  .help = TextOf(declared.help),
                  .unit = TextOf(declared.unit),
                  .original = TextOf(declared.original),
                  .min = declared.min,
                  .max = declared.max,
                  .value = declared.initial};
  if (declared.type == PS_TUNABLE_DURATION) {
    tunable.type = PS_TUNABLE_DURATION;
  } else if (declared.type == PS_TUNABLE_FLAG) {
    tunable.type = PS_TUNABLE_FLAG;
    tunable.min = 0;
    tunable.max = 1;
  } else if (declared.type == PS_TUNABLE_CHOICE) {
    tunable.type = PS_TUNABLE_CHOICE;
    tunable.choices = absl::StrSplit(TextOf(declared.choices), ',', absl::SkipEmpty());
    tunable.min = 0;
    tunable.max = std::ssize(tunable.choices) - 1;
  }
  return tunable;
}

bool Has(const std::vector<Tunable>& tunables, const std::string& name) {
  return std::ranges::find(tunables, name, &Tunable::name) != tunables.end();
}

}  // namespace

ps_services Instance::Services::For(Instance& instance) {
  const Context& context = instance.context_;
  return {.size = sizeof(ps_services),
          .listening = context.journal.WantsReasons() ? 1U : 0U,
          .core = reinterpret_cast<ps_core*>(&instance),
          .clock = &context.clock.view(),
          .cpu_count = context.cpus.size(),
          .cpus = context.cpus.views(),
          .idle_cpus = context.cpus.idle().raw(),
          .declare_tunable = DeclareTunable,
          .declare_attribute = DeclareAttribute,
          .set_tick_rate = SetTickRate,
          .tick_when_idle = TickWhenIdle,
          .reschedule = Reschedule,
          .set_timer = SetTimer,
          .cancel_timer = CancelTimer,
          .random = NextRandom,
          .explain = Explain,
          .fail = Fail,
          .cgroup_occupied = CgroupOccupied,
          .task_queued = TaskQueued,
          .fair_server = context.has_fair_server ? 1U : 0U,
          .context = instance.hooks().context,
          .warn = Warn,
          .log = Log,
          .logging = context.journal.WantsLog() ? 1U : 0U,
          .eject = Eject,
          .has_realtime_limit = context.has_realtime_limit ? 1U : 0U,
          .lender_changed = LenderChanged};
}

Instance* Instance::Services::Caller(ps_core* core, const char* service) {
  Instance& instance = InstanceOf(core);
  if (instance.phase_ == Phase::kHook) [[likely]]
    return &instance;
  RefuseCaller(instance, service);
  return nullptr;
}

[[gnu::cold, gnu::noinline]] void Instance::Services::RefuseCaller(Instance& instance,
                                                                   const char* service) {
  instance.Fault(instance.phase_ == Phase::kQuery
                     ? absl::StrCat("the query ", instance.hook(), " called ", service)
                     : absl::StrCat(service, " was called outside a hook"));
}

Instance* Instance::Services::CallerForCpu(ps_core* core, const char* service, Cpu cpu) {
  Instance* instance = Caller(core, service);
  if (instance == nullptr || (cpu >= 0 && cpu < instance->services_.cpu_count)) return instance;
  RefuseCpu(*instance, service, cpu);
  return nullptr;
}

[[gnu::cold, gnu::noinline]] void Instance::Services::RefuseCpu(Instance& instance,
                                                                const char* service, Cpu cpu) {
  instance.Fault(absl::StrCat(instance.hook(), " called ", service, " for CPU ", cpu,
                              ", which does not exist"));
}

std::optional<Tunable> Instance::Services::Declared(ps_core* core, const char* service,
                                                    const ps_tunable* declaration) {
  Instance* instance = Caller(core, service);
  if (instance == nullptr) return std::nullopt;
  const Tunable tunable = Copy(declaration != nullptr ? *declaration : ps_tunable{});
  if (instance->self_ != nullptr) {
    instance->Fault(
        absl::StrCat(instance->hook(), " called ", service, ", which only create may call"));
  } else if (tunable.name.empty() || tunable.name.find_first_of("= ") != std::string::npos) {
    instance->Fault(absl::StrCat(service, " was given the unusable name ", Quoted(tunable.name),
                                 "; a name must not be empty, or contain \"=\" or a space"));
  } else if (Has(instance->tunables_, tunable.name) || Has(instance->attributes_, tunable.name)) {
    instance->Fault(absl::StrCat(Quoted(tunable.name), " was declared twice"));
  } else if (tunable.value < tunable.min || tunable.value > tunable.max) {
    instance->Fault(absl::StrCat(Quoted(tunable.name), " starts at ", tunable.value,
                                 ", outside its own range of ", tunable.min, " to ", tunable.max));
  } else {
    return tunable;
  }
  return std::nullopt;
}

void Instance::Services::DeclareTunable(ps_core* core, const ps_tunable* declaration,
                                        int64_t* value) {
  const std::optional<Tunable> tunable = Declared(core, "declare_tunable", declaration);
  if (!tunable) return;
  Instance& instance = InstanceOf(core);
  if (value == nullptr) {
    instance.Fault(
        absl::StrCat(Quoted(tunable->name), " was declared with a null pointer for its value"));
    return;
  }
  *value = tunable->value;
  instance.tunables_.push_back(*tunable);
  instance.tunable_values_.push_back(value);
}

int32_t Instance::Services::DeclareAttribute(ps_core* core, const ps_tunable* declaration) {
  const std::optional<Tunable> attribute = Declared(core, "declare_attribute", declaration);
  if (!attribute) return 0;
  std::vector<Tunable>& attributes = InstanceOf(core).attributes_;
  attributes.push_back(*attribute);
  return static_cast<int32_t>(attributes.size()) - 1;
}

void Instance::Services::SetTickRate(ps_core* core, int32_t ticks_per_second) {
  Instance* instance = Caller(core, "set_tick_rate");
  if (instance == nullptr) return;
  if (instance->started_) {
    instance->Fault(absl::StrCat(instance->hook(), " called set_tick_rate after the start"));
  } else if (ticks_per_second < 1 || ticks_per_second > kHighestTickRate) {
    instance->Fault(absl::StrCat("the tick rate ", ticks_per_second,
                                 " is out of range; it must be from 1 to ", kHighestTickRate));
  } else {
    instance->context_.clock.SetTickRate(ticks_per_second);
  }
}

[[gnu::flatten]] void Instance::Services::TickWhenIdle(ps_core* core, Cpu cpu, uint32_t enabled) {
  if (Instance* instance = CallerForCpu(core, "tick_when_idle", cpu)) {
    instance->context_.cpus.SetTicksWhenIdle(cpu, enabled != 0);
  }
}

[[gnu::flatten]] void Instance::Services::Reschedule(ps_core* core, Cpu cpu, uint32_t reason) {
  if (Instance* instance = CallerForCpu(core, "reschedule", cpu)) {
    instance->context_.cpus.RequestPick(cpu, reason == PS_PICK_HARD ? PS_PICK_HARD : PS_PICK_SOFT);
  }
}

void Instance::Services::SetTimer(ps_core* core, uint64_t key, int64_t due_ns) {
  Instance* instance = Caller(core, "set_timer");
  if (instance == nullptr) return;
  if (instance->hooks().timer == nullptr) {
    instance->Fault(absl::StrCat(instance->hook(), " set a timer, but there is no timer hook"));
    return;
  }
  const Time due = instance->context_.clock.FromPlugin(due_ns);
  instance->timer_serials_[key] = instance->context_.timers.Add(due, TimerOwner::kPlugin, key);
}

void Instance::Services::CancelTimer(ps_core* core, uint64_t key) {
  if (Instance* instance = Caller(core, "cancel_timer")) instance->timer_serials_.erase(key);
}

uint64_t Instance::Services::NextRandom(ps_core* core) {
  Instance* instance = Caller(core, "random");
  return instance != nullptr ? instance->random_.Next() : 0;
}

void Instance::Services::Explain(ps_core* core, const ps_task* task, const char* reason) {
  // The caller is not checked, because the plugin would then fault only in runs where an observer
  // wants its reasons.
  const Instance& instance = InstanceOf(core);
  if (instance.services_.listening == 0 || task == nullptr || reason == nullptr) return;
  instance.context_.journal.Announce({.time = instance.context_.clock.now(),
                                      .kind = EventKind::kExplained,
                                      .task = static_cast<TaskId>(task->id),
                                      .cpu = task->cpu,
                                      .view = task},
                                     reason);
}

void Instance::Services::Fail(ps_core* core, const char* message) {
  Instance& instance = InstanceOf(core);
  instance.Fault(absl::StrCat(instance.hook(), " failed: ", TextOf(message)));
}

void Instance::Services::Warn(ps_core* core, const char* message) {
  Instance* instance = Caller(core, "warn");
  if (instance == nullptr) return;
  std::vector<std::string>& warnings = instance->warnings_;
  if (warnings.size() < kMaxPluginWarnings) AddNewTexts({TextOf(message)}, warnings);
}

void Instance::Services::Log(ps_core* core, Cpu cpu, const char* line) {
  // As for Explain, the caller is not checked.
  const Context& context = InstanceOf(core).context_;
  if (line != nullptr) context.journal.Log(context.clock.now(), cpu, line);
}

void Instance::Services::Eject(ps_core* core, const ps_task* task, const char* reason) {
  Instance* instance = Caller(core, "eject");
  if (instance == nullptr || instance->faulted()) return;
  const Time now = instance->context_.clock.now();
  Finding finding{.kind = std::string(kEjectedFinding), .time = now};
  if (task != nullptr) finding.tasks = {task->name};
  finding.message =
      absl::StrCat("the kernel would eject ", instance->plugin_.name(), ": ", TextOf(reason));
  instance->Abort(absl::AbortedError(
      absl::StrCat("at ", FormatDuration(now), " ", finding.message, instance->WarningsText())));
  instance->ejection_ = finding;
}

void Instance::Services::CgroupOccupied(ps_core* core, const ps_cgroup* cgroup, Cpu cpu,
                                        uint32_t occupied) {
  Instance* instance = CallerForCpu(core, "cgroup_occupied", cpu);
  if (instance == nullptr) return;
  if (cgroup == nullptr) {
    instance->Fault(absl::StrCat(instance->hook(), " called cgroup_occupied with no cgroup"));
    return;
  }
  instance->context_.queues.OnCgroupOccupied(*cgroup, cpu, occupied != 0);
}

void Instance::Services::TaskQueued(ps_core* core, const ps_task* task, Cpu cpu) {
  Instance* instance = CallerForCpu(core, "task_queued", cpu);
  if (instance == nullptr) return;
  if (task == nullptr) {
    instance->Fault(absl::StrCat(instance->hook(), " called task_queued with no task"));
    return;
  }
  instance->context_.queues.OnTaskQueued(*task, cpu);
}

void Instance::Services::LenderChanged(ps_core* core, const ps_task* task) {
  Instance* instance = Caller(core, "lender_changed");
  if (instance == nullptr) return;
  if (task == nullptr) {
    instance->Fault(absl::StrCat(instance->hook(), " called lender_changed with no task"));
    return;
  }
  instance->context_.queues.OnLenderChanged(*task);
}

}  // namespace plugsched
