#include "framework/live/perf/sched_events.h"

#include <algorithm>

#include "framework/model/status.h"

namespace plugsched {

absl::StatusOr<SchedEvents> SchedEvents::Load() {
  PS_ASSIGN_OR_RETURN(const Tracefs tracefs, Tracefs::Open());
  SchedEvents events;
  for (const std::string_view name : kKernelEventNames) {
    PS_ASSIGN_OR_RETURN(const Tracepoint point, tracefs.Find(std::string(name)));
    const auto task = [&](const std::string& prefix) {
      return TaskLayout{point[prefix + "pid"], point[prefix + "comm"], point[prefix + "prio"]};
    };
    Layout layout{point.id, task(""), {}, point["prev_state"], point["target_cpu"]};
    switch (static_cast<KernelEvent::Kind>(events.layouts_.size())) {
      case KernelEvent::Kind::kSwitch:
        layout.task = task("prev_");
        layout.second = task("next_");
        break;
      case KernelEvent::Kind::kFork:
        layout.task = task("parent_");
        layout.second = task("child_");
        break;
      case KernelEvent::Kind::kExec:
        layout.task.name = point["filename"];
        layout.second = task("old_");
        break;
      case KernelEvent::Kind::kMigrate: layout.target = point["dest_cpu"]; break;
      default: break;
    }
    events.layouts_.push_back(layout);
    events.type_ = point["common_type"];
    events.flags_ = point["common_flags"];
    events.current_ = point["common_pid"];
  }
  return events;
}

TracedTask SchedEvents::TaskLayout::In(std::string_view raw) const {
  TracedTask task{static_cast<Tid>(tid.NumberIn(raw)), std::string(name.TextIn(raw))};
  if (priority.size > 0) task.priority = static_cast<int>(priority.NumberIn(raw));
  return task;
}

KernelEvent SchedEvents::DecodeHeader(const PerfRecord& record, Cpu cpu) const {
  return {.context = ContextOfFlags(flags_.NumberIn(record.raw)),
          .time = record.time,
          .cpu = cpu,
          .current = static_cast<Tid>(current_.NumberIn(record.raw))};
}

std::optional<KernelEvent> SchedEvents::Decode(const PerfRecord& record, Cpu cpu) const {
  const std::string_view raw = record.raw;
  const auto layout = std::ranges::find(layouts_, TracepointOf(record), &Layout::id);
  if (layout == layouts_.end()) return std::nullopt;
  KernelEvent event = DecodeHeader(record, cpu);
  event.kind = static_cast<KernelEvent::Kind>(layout - layouts_.begin());
  event.state = StateOfBits(layout->state.NumberIn(raw));
  if (layout->target.size > 0) event.target = static_cast<Cpu>(layout->target.NumberIn(raw));
  event.task = layout->task.In(raw);
  event.second = layout->second.In(raw);
  return event;
}

}  // namespace plugsched
