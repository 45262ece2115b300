#include "framework/observe/schedule_tracer.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

using Kind = KernelEvent::Kind;
using Left = KernelEvent::State;

constexpr Tid kFirstTid = 100;

Tid TidOf(TaskId task) { return task == TaskId::kNone ? kIdleTid : kFirstTid + IndexOf(task); }

// Perfetto splits fields at blanks and '=', counters at '|', and finds the CPU by its '['.
std::string TraceName(const std::string& name) {
  constexpr size_t kLongest = 200;
  const std::string plain = absl::StrReplaceAll(
      Printable(PlainBlanks(name.substr(0, kLongest))),
      {{" ", "_"}, {"=", "_"}, {"|", "_"}, {"[", "{"}, {"]", "}"}, {"(", "{"}, {")", "}"}});
  return plain == kOutsiderName ? plain + "_" : plain;
}

int KernelPriorityOf(const TaskHistory& task) {
  constexpr int kKernelDeadlinePriority = -1;
  if (task.policy.deadline()) return kKernelDeadlinePriority;
  if (task.policy.realtime()) return kTopRealtimePriority - task.policy.realtime_priority;
  return kKernelNiceZero + std::min(task.nice, kWeakestNice - 1);
}

}  // namespace

TracedTask ScheduleTracer::Traced(TaskId task, Cpu cpu) const {
  if (task == TaskId::kNone) return {kIdleTid, absl::StrCat("swapper/", cpu)};
  const TaskHistory& known = history_[task];
  return {TidOf(task), TraceName(known.name), KernelPriorityOf(known)};
}

KernelEvent ScheduleTracer::Header(Kind kind, Cpu cpu, Time time) const {
  const TaskId shown = cpus_[cpu].shown;
  return {.kind = kind,
          .context = KernelEvent::Context::kTask,
          .time = time,
          .cpu = cpu,
          .current = TidOf(shown),
          .process = shown == TaskId::kNone ? kUnknownTid : processes_[IndexOf(shown)]};
}

void ScheduleTracer::Switch(Cpu cpu, TaskId next, Time time) {
  Track& track = cpus_[cpu];
  KernelEvent event = Header(Kind::kSwitch, cpu, time);
  event.task = Traced(track.shown, cpu);
  event.second = Traced(next, cpu);
  event.state = track.left.value_or(Left::kRunnable);
  if (track.shown != next || track.left) listener_.on_event(event);
  track = {next};
}

void ScheduleTracer::FinishLeaving(TaskId task, Time time) {
  const Cpu cpu = history_[task].cpu;
  if (cpus_[cpu].shown == task && cpus_[cpu].left) Switch(cpu, TaskId::kNone, time);
}

void ScheduleTracer::Leave(const Event& event, KernelEvent::State state) {
  Track& track = cpus_[event.cpu];
  if (history_[event.task].state == TaskHistory::State::kRunning && track.shown != event.task) {
    arrivals_.erase({std::exchange(track.arrival, kNever), event.cpu});
  }
  if (track.shown != event.task) return;
  track.left = state;
  vacated_.push_back(event.cpu);
}

void ScheduleTracer::Wake(const Event& event) {
  FinishLeaving(event.task, event.time);
  const bool by_task =
      event.other != TaskId::kNone && cpus_[history_[event.other].cpu].shown == event.other;
  KernelEvent waking =
      Header(Kind::kWaking, by_task ? history_[event.other].cpu : event.cpu, event.time);
  if (!by_task) {
    waking.current = kIdleTid;
    waking.process = kUnknownTid;
    waking.context = KernelEvent::Context::kHardInterrupt;
  }
  waking.task = Traced(event.task, event.cpu);
  waking.target = event.cpu;
  listener_.on_event(waking);
}

void ScheduleTracer::OnEvent(const Event& event, std::string_view /*text*/) {
  if (event.kind == EventKind::kExplained) return;
  priorities_.Note(event);
  switch (event.kind) {
    case EventKind::kCreated:
      history_.Apply(event);
      processes_.push_back(TidOf(static_cast<TaskId>(event.view->process)));
      if (event.other != TaskId::kNone && cpus_[event.cpu].shown == event.other) {
        KernelEvent fork = Header(Kind::kFork, event.cpu, event.time);
        fork.task = Traced(event.other, event.cpu);
        fork.second = Traced(event.task, event.cpu);
        listener_.on_event(fork);
      }
      return;
    case EventKind::kRunnable: Wake(event); break;
    case EventKind::kPreempted: Leave(event, Left::kRunnable); break;
    case EventKind::kBlocked:
      Leave(event, event.view->uninterruptible != 0 ? Left::kUninterruptible : Left::kAsleep);
      break;
    case EventKind::kExited: Leave(event, Left::kDead); break;
    case EventKind::kResumed:
    case EventKind::kDispatched:
      if (event.kind == EventKind::kResumed && cpus_[event.cpu].shown == event.task) {
        cpus_[event.cpu].left.reset();
        break;
      }
      FinishLeaving(event.task, event.time);
      Switch(event.cpu, event.value > 0 ? TaskId::kNone : event.task, event.time);
      if (event.value > 0)
        arrivals_.emplace(cpus_[event.cpu].arrival = event.time + Duration(event.value), event.cpu);
      break;
    default: break;
  }
  history_.Apply(event);
}

void ScheduleTracer::OnPause(Time from, Time until, Inspector& inspector) {
  for (const Cpu cpu : vacated_) {
    if (cpus_[cpu].left) Switch(cpu, TaskId::kNone, from);
  }
  vacated_.clear();
  priorities_.Poll(history_, from, inspector, [&](TaskId task, int priority) {
    const Cpu cpu = history_[task].cpu;
    listener_.on_priority({.time = from,
                           .cpu = cpu,
                           .current = TidOf(task),
                           .process = processes_[IndexOf(task)],
                           .task = Traced(task, cpu)},
                          priority);
  });
  while (!arrivals_.empty() && arrivals_.begin()->first <= until) {
    const auto [time, cpu] = arrivals_.extract(arrivals_.begin()).value();
    Switch(cpu, history_.RunningOn(cpu), time);
  }
}

void ScheduleTracer::Finish(Time end) {
  for (Cpu cpu = 0; cpu < std::ssize(cpus_); ++cpu) Switch(cpu, TaskId::kNone, end);
}

}  // namespace plugsched
