// Turns a run into a Linux scheduler trace, for --trace.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framework/model/kernel_event.h"
#include "framework/observe/priority_poller.h"

namespace plugsched {

// Translates a run's events into the kernel events from which Perfetto draws CPU tracks. The cost
// of a switch appears as idle time, so that each task's slices add up to its CPU time.
class ScheduleTracer final : public Observer {
 public:
  struct Listener {
    std::function<void(const KernelEvent&)> on_event;

    // Called when the priority of event.task changes. event.process is that task's process.
    std::function<void(const KernelEvent& event, int priority)> on_priority;
  };

  ScheduleTracer(const Topology& topology, Listener listener)
      : listener_(std::move(listener)), history_(topology), cpus_(topology.size()) {}

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsEveryLoan() const override { return false; }
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  void Finish(Time end);

 private:
  // A CPU as the trace shows it. sched_switch names both tasks, so a task that has left the CPU is
  // still shown until the next task is known.
  struct Track {
    TaskId shown = TaskId::kNone;
    std::optional<KernelEvent::State> left;  // the state in which `shown` left, if it has left
    Time arrival = kNever;                   // when the switch that is under way will end
  };

  TracedTask Traced(TaskId task, Cpu cpu) const;
  KernelEvent Header(KernelEvent::Kind kind, Cpu cpu, Time time) const;
  void Switch(Cpu cpu, TaskId next, Time time);
  void FinishLeaving(TaskId task, Time time);
  void Leave(const Event& event, KernelEvent::State state);
  void Wake(const Event& event);

  Listener listener_;
  History history_;
  PriorityPoller priorities_;
  std::vector<Track> cpus_;
  std::vector<Tid> processes_;  // by task
  std::vector<Cpu> vacated_;
  std::set<std::pair<Time, Cpu>> arrivals_;
};

}  // namespace plugsched
