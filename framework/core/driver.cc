#include "framework/core/driver.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace plugsched {
namespace {

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

template <class Value>
Value Ok(absl::StatusOr<Value> outcome) {
  Require(outcome.status());
  return *std::move(outcome);
}

}  // namespace

Setting SettingOf(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

std::vector<Setting> SettingsOf(const std::vector<std::string>& assignments) {
  std::vector<Setting> settings(assignments.size());
  std::ranges::transform(assignments, settings.begin(), SettingOf);
  return settings;
}

Driver::Driver(const std::string& plugin, const DriverOptions& options)
    : Driver(Ok(FindPlugin(plugin)), options) {}

Driver::Driver(const Plugin& plugin, const DriverOptions& options) : machine_(options.machine) {
  const CoreOptions core_options{.topology = machine_.Layout(),
                                 .tunables = SettingsOf(options.tunables),
                                 .hz = options.hz,
                                 .seed = options.seed,
                                 .observers = {this},
                                 .cgroups = options.cgroups,
                                 .realtime_limit = options.realtime_limit,
                                 .deadline_hrtick = options.deadline_hrtick};
  core_ = Ok(Core::Create(plugin, core_options, *this));
}

TaskId Driver::Create(const std::string& name, const TaskOptions& options) {
  NewTask spec{.name = name,
               .kind = options.kind,
               .parent = options.parent,
               .nice = options.nice,
               .policy = options.policy,
               .blocked = options.blocked,
               .cgroup = options.cgroup};
  if (!options.cpus.empty()) spec.allowed = SetOf(options.cpus);
  for (const std::string& text : options.attributes) spec.attributes.push_back(AttributeOf(text));
  return core_->AddTask(spec);
}

TaskId Driver::Fork(TaskId parent, const std::string& name, TaskOptions options) {
  options.parent = parent;
  return Create(name, options);
}

void Driver::Block(TaskId task, ps_sleep_kind kind) {
  if (!core_->task(task).runnable()) Require(BadInput(core_->NameOf(task), " is blocked already"));
  core_->Block(task, kind, kind == PS_SLEEP_DISK);
}

void Driver::Sleep(TaskId task, Duration length, ps_sleep_kind kind) {
  Block(task, kind);
  core_->SetHostTimer(now() + length, IndexOf(task));
}

void Driver::Exit(TaskId task, TaskId parent) {
  core_->Exit(task);
  if (parent != TaskId::kNone) core_->Reap(task, parent);
  core_->Release(task);
}

void Driver::ExitAndWake(TaskId task, TaskId parent) {
  if (core_->task(parent).runnable()) Require(BadInput(core_->NameOf(parent), " is not blocked"));
  const bool has_woken = core_->WakeBeforeExit(parent, task);
  core_->Exit(task);
  if (!has_woken) core_->Wake(parent, {task});
  core_->Reap(task, parent);
  core_->Release(task);
}

void Driver::Pin(TaskId task, const std::vector<Cpu>& cpus) {
  core_->SetAffinity(task, SetOf(cpus));
}

void Driver::SetAttribute(TaskId task, const std::string& assignment) {
  core_->SetAttribute(task, AttributeOf(assignment));
}

void Driver::Settle() {
  do {
    core_->Settle();
    Require(core_->status());
  } while (core_->NextDeadline() <= now());
  for (const Event& event : unlisted_dispatches_) {
    switches_.push_back(
        {event.time, event.cpu, core_->NameOf(event.task), core_->PriorityOf(event.task)});
  }
  unlisted_dispatches_.clear();
}

void Driver::RunUntil(Time time) {
  while (now() < time) {
    Settle();
    core_->AdvanceTo(std::min(time, core_->NextDeadline()));
  }
}

std::string Driver::Running(Cpu cpu) {
  Settle();
  const TaskId task = core_->RunningOn(cpu);
  return task == TaskId::kNone ? "idle" : core_->NameOf(task);
}

Cpu Driver::CpuOf(TaskId task) {
  Settle();
  return core_->task(task).running() ? core_->task(task).view.cpu : kNoCpu;
}

Duration Driver::CpuTime(TaskId task) const { return core_->task(task).account.RunUntil(now()); }

const std::vector<Switch>& Driver::Switches() {
  Settle();
  return switches_;
}

std::optional<Duration> Driver::Start(Cpu /*cpu*/, TaskId /*task*/, bool resumed) {
  if (dispatches_to_fail_ > 0) {
    --dispatches_to_fail_;
    return std::nullopt;
  }
  return resumed ? Duration(0) : machine_.switch_cost;
}

void Driver::OnEvent(const Event& event, std::string_view text) {
  if (event.kind == EventKind::kDispatched) unlisted_dispatches_.push_back(event);
  if (event.kind == EventKind::kExplained) {
    reasons_.push_back(core_->NameOf(event.task) + ": " + std::string(text));
  }
}

CpuSet Driver::SetOf(const std::vector<Cpu>& cpus) const {
  CpuSet set(machine_.cpus);
  for (const Cpu cpu : cpus) set.Add(cpu);
  return set;
}

AttributeValue Driver::AttributeOf(const std::string& assignment) const {
  const Setting setting = SettingOf(assignment);
  const std::vector<Tunable>& known = core_->plugin().attributes();
  const auto found = std::ranges::find(known, setting.name, &Tunable::name);
  if (found == known.end()) Require(BadInput("the plugin has no attribute ", Quoted(setting.name)));
  return {static_cast<int>(found - known.begin()), Ok(found->Parse(setting.value))};
}

}  // namespace plugsched
