// Drives the real core and a plugin by hand, so that a test reads as a story:
//
//   Driver driver("round_robin", {.machine = {.cpus = 2}, .tunables = {"slice=5"}});
//   const TaskId hog = driver.Create("hog", {.nice = 5, .cpus = {0}});
//   driver.RunFor(20ms);
//   driver.Block(hog, PS_SLEEP_DISK);
//   CHECK(driver.Running(0) == "idle");
//
// A task is busy until the test blocks it. Events pile up within an instant, as they do in a host;
// the picks are made by Settle, which RunFor, RunUntil, Running, CpuOf and Switches call first.
// A broken rule, or a misuse of the driver, throws std::runtime_error.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "framework/core/core.h"

namespace plugsched {

struct DriverOptions {
  Machine machine;
  std::vector<std::string> tunables;  // "slice=25"
  int hz = 1000;
  uint64_t seed = 1;
};

struct TaskOptions {
  std::optional<int> nice;
  std::optional<Policy> policy;
  std::vector<Cpu> cpus;  // none for all, or for the parent's
  ps_task_kind kind = PS_KIND_PROCESS;
  TaskId parent = TaskId::kNone;
  std::vector<std::string> attributes;  // "slice=1ms"
  bool blocked = false;
};

// A CPU changing hands.
struct Switch {
  Time time;
  Cpu cpu;
  std::string task;
  int priority;  // the task's PR at the end of that instant's picks
};

class Driver : private Host, private Observer {
 public:
  // `plugin` is a name or a file, as after cpusched=.
  explicit Driver(const std::string& plugin, const DriverOptions& options = {});
  explicit Driver(const Plugin& plugin, const DriverOptions& options = {});

  TaskId Create(const std::string& name, const TaskOptions& options = {});
  TaskId Fork(TaskId parent, const std::string& name, TaskOptions options = {});

  // A disk wait is uninterruptible.
  void Block(TaskId task, ps_sleep_kind kind = PS_SLEEP_TIMER);
  void Wake(TaskId task, Waker waker = {}) { core_->Wake(task, waker); }
  // Blocks, and has a timer wake the task after that instant's tick.
  void Sleep(TaskId task, Duration length, ps_sleep_kind kind = PS_SLEEP_TIMER);
  // Exits, is reaped by `parent` if one is given, and is released.
  void Exit(TaskId task, TaskId parent = TaskId::kNone);
  void Pin(TaskId task, const std::vector<Cpu>& cpus);
  void SetAttribute(TaskId task, const std::string& assignment);

  // For the rest: Yield, Exec, Renice, SetPolicy, Lend, PriorityOf and so on.
  Core& core() { return *core_; }

  void Settle();
  // These stop at the start of the last instant, before its tick, where a burst would end.
  void RunUntil(Time time);
  void RunFor(Duration length) { RunUntil(now() + length); }
  Time now() const { return core_->now(); }

  std::string Running(Cpu cpu = 0);  // a name, or "idle"
  Cpu CpuOf(TaskId task);            // where it is running, or kNoCpu
  Duration CpuTime(TaskId task) const;
  const std::vector<Switch>& Switches();
  const std::vector<std::string>& Reasons() const { return reasons_; }  // "name: reason"

  // The plugin's own state, for a test that knows its types.
  template <class State>
  State& StateOf(TaskId task) {
    return *static_cast<State*>(core_->task(task).view.storage);
  }
  template <class Scheduler>
  Scheduler& Instance() {
    return *static_cast<Scheduler*>(core_->plugin().self());
  }

  // The host fails this many dispatches from now on.
  void FailDispatches(int count) { dispatches_to_fail_ = count; }

 private:
  std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) override;
  void Stop(Cpu /*cpu*/, TaskId /*task*/) override {}
  void OnTimer(uint64_t key) override { core_->Wake(static_cast<TaskId>(key)); }
  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsReasons() const override { return true; }

  CpuSet SetOf(const std::vector<Cpu>& cpus) const;
  AttributeValue AttributeOf(const std::string& assignment) const;

  Machine machine_;
  std::unique_ptr<Core> core_;
  std::vector<Event> unlisted_dispatches_;
  std::vector<Switch> switches_;
  std::vector<std::string> reasons_;
  int dispatches_to_fail_ = 0;
};

// "name=value".
Setting SettingOf(const std::string& assignment);
std::vector<Setting> SettingsOf(const std::vector<std::string>& assignments);

}  // namespace plugsched
