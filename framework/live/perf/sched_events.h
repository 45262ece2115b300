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

// Knows the ids of the scheduler's tracepoints on this kernel, and where their fields lie.
class SchedEvents {
 public:
  static absl::StatusOr<SchedEvents> Load();

  int IdOf(KernelEvent::Kind kind) const { return layouts_[static_cast<size_t>(kind)].id; }

  // Returns nothing if the record is not a sample of one of these tracepoints.
  std::optional<KernelEvent> Decode(const PerfRecord& record, Cpu cpu) const;

  // These read the fields that the samples of all tracepoints have. The event is of kind kOther.
  KernelEvent DecodeHeader(const PerfRecord& record, Cpu cpu) const;
  int TracepointOf(const PerfRecord& record) const {
    return static_cast<int>(type_.NumberIn(record.raw));
  }

 private:
  // The fields that describe one task.
  struct TaskLayout {
    TraceField tid;
    TraceField name;
    TraceField priority;

    TracedTask In(std::string_view raw) const;
  };
  // The fields of one tracepoint.
  struct Layout {
    int id = 0;
    TaskLayout task;
    TaskLayout second;
    TraceField state;
    TraceField target;
  };

  std::vector<Layout> layouts_;  // indexed by KernelEvent::Kind
  TraceField type_;
  TraceField flags_;
  TraceField current_;
};

}  // namespace plugsched
