// Turns the raw samples of the scheduler's tracepoints into events. Thread ids are the kernel's
// own, whatever PID namespace this process is in.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/live/perf/perf_ring.h"
#include "framework/live/perf/tracefs.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

class SchedEvents {
 public:
  static absl::StatusOr<SchedEvents> Load();

  std::vector<int> AllIds() const;
  int IdOf(KernelEvent::Kind kind) const { return layouts_[static_cast<size_t>(kind)].id; }

  std::optional<KernelEvent> Decode(const PerfRecord& record, Cpu cpu) const;

 private:
  struct TaskLayout {
    TraceField tid;
    TraceField name;
    TraceField priority;

    TracedTask In(std::string_view raw) const;
  };
  struct Layout {
    int id = 0;
    TaskLayout task;
    TaskLayout second;
    TraceField state;
    TraceField target;
  };

  std::vector<Layout> layouts_;  // by kind
  TraceField type_;
  TraceField flags_;
  TraceField current_;
};

}  // namespace plugsched
