// A plugin and a driver for testing the core.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plugsched/sdk.h"
#include "tests/support/driver.h"

namespace plugsched {

// A first-come, first-served plugin that logs the calls that it gets. A test can set its callbacks
// to make it misbehave.
struct Probe final : sdk::Scheduler<sdk::Task> {
  static constexpr sdk::About kAbout{"probe"};
  using Scheduler::Scheduler;

  sdk::Task* Pick(Cpu cpu, sdk::Task* current, uint32_t reason) override {
    Note("pick ", cpu, " ",
         std::vector{"", "soft", "hard", "yield", "vacated", "blocked", "exited"}[reason]);
    if (on_pick) return on_pick(cpu);
    if (current != nullptr) queue.PushBack(*current);
    sdk::Task* next = queue.PopFirstAllowed(cpu);
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    return next;
  }
  void Enqueue(sdk::Task& task, const ps_enqueue_event& event) override {
    Note(task.name(), std::vector{"", " new", " woken", " displaced", " joined"}[event.reason]);
    waker_next = event.waker_next;
    waker_state = event.waker != nullptr ? event.waker->state : 0;
    queue.PushBack(task);
    WakeIdleCpu(task);
  }
  void Dequeue(sdk::Task& task, const ps_dequeue_event& event) override {
    Note(task.name(), std::vector{"", " blocked", " exited", " left"}[event.reason]);
    if (event.was_running == 0) queue.Remove(task);
  }
  void Tick(Cpu cpu, sdk::Task* current) override {
    if (log_ticks) Note("tick ", ticks(), " on ", cpu, " for ", NameOf(current));
    if (on_tick) on_tick();
  }
  void Timer(uint64_t key) override {
    Note("timer ", key);
    if (on_timer) on_timer();
  }
  void TaskChanged(sdk::Task& task, const ps_change_event& event) override {
    std::string lenders;
    for (const ps_task* one = task.raw().first_lender; one != nullptr; one = one->next_lender) {
      lenders += sdk::Text(" ", one->name);
    }
    Note(task.name(),
         std::vector{"", " nice", " policy", " cpus", " attribute", " lenders"}[event.change],
         lenders);
  }
  void TaskExited(sdk::Task& task, sdk::Task* parent) override {
    Note(task.name(), " leaves to ", NameOf(parent));
  }
  void CpuTaken(Cpu cpu) override { Note("taken ", cpu); }
  void CpuReturned(Cpu cpu) override { Note("returned ", cpu); }
  int64_t RoundRobinQuantum(const sdk::Task& /*task*/) const override { return quantum_ns; }
  int Priority(const sdk::Task& /*task*/) const override {
    if (meddles) Reschedule(0);
    return 0;
  }

  static const char* NameOf(const sdk::Task* task) {
    return task != nullptr ? task->name() : "nobody";
  }
  template <class... Parts>
  void Note(const Parts&... parts) {
    log += (log.empty() ? "" : ", ") + sdk::Text(parts...);
  }

  sdk::Queue<sdk::Task> queue;
  std::string log;
  uint32_t waker_next = 0;  // this and the next are of the latest enqueue
  uint32_t waker_state = 0;
  bool log_ticks = false;
  bool meddles = false;  // the priority query calls a service, which is forbidden
  int64_t quantum_ns = 0;
  std::function<sdk::Task*(Cpu)> on_pick;
  std::function<void()> on_tick;
  std::function<void()> on_timer;
};

// A driver that runs the Probe plugin.
struct Probed : Driver {
  explicit Probed(const Machine& machine = {}, uint32_t flags = 0)
      : Driver(ProbeWith(flags), {.machine = machine}) {}

  static Plugin ProbeWith(uint32_t flags) {
    ps_plugin table = *sdk::TableOf<Probe>();
    table.flags = flags;
    return Ok(Plugin::FromTable(&table));
  }

  Probe& probe() { return Instance<Probe>(); }

  // Finishes this instant, and returns what the plugin has logged since the last call.
  std::string Log() {
    Settle();
    return std::exchange(probe().log, "");
  }
};

}  // namespace plugsched
