// Watches a run, and tells it as the kernel events from which Perfetto draws CPU tracks. The cost
// of a switch shows as idle time, so that each task's slices add up to its CPU time.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framework/model/kernel_event.h"
#include "framework/observe/priority_watch.h"

namespace plugsched {

class ScheduleTracer final : public Observer {
 public:
  struct Listener {
    std::function<void(const KernelEvent&)> on_event;

    // event.task is the task, and event.process its process.
    std::function<void(const KernelEvent& event, int priority)> on_priority;
  };

  ScheduleTracer(const Topology& topology, Listener listener)
      : listener_(std::move(listener)), history_(topology), cpus_(topology.size()) {}

  void OnEvent(const Event& event, std::string_view text) override;
  bool WantsPauses() const override { return true; }
  void OnPause(Time from, Time until, Inspector& inspector) override;

  void Finish(Time end);

 private:
  // A CPU as the trace shows it. A task that leaves stays until its successor is known.
  struct Track {
    TaskId shown = TaskId::kNone;
    std::optional<KernelEvent::State> left;
    Time arrival = kNever;  // of the task that is being switched in
  };

  TracedTask Traced(TaskId task, Cpu cpu) const;
  KernelEvent Header(KernelEvent::Kind kind, Cpu cpu, Time time) const;
  void Switch(Cpu cpu, TaskId next, Time time);
  void FinishLeaving(TaskId task, Time time);
  void Leave(const Event& event, KernelEvent::State state);
  void Wake(const Event& event);

  Listener listener_;
  History history_;
  PriorityWatch priorities_;
  std::vector<Track> cpus_;
  std::vector<Tid> processes_;  // by task
  std::vector<Cpu> vacated_;
  std::set<std::pair<Time, Cpu>> arrivals_;
};

}  // namespace plugsched
