// Reads a Linux scheduler trace as a workload. The workload keeps what the traced programs did
// (their CPU work, sleeps, wake-ups and forks), and drops the decisions of the recording kernel's
// scheduler. The trace is streamed, so memory grows only with the CPU bursts that are kept.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"
#include "framework/os/text_stream.h"

namespace plugsched {

// Selects the tasks of a trace that are replayed.
struct TraceOptions {
  // The ids or names of some processes, separated by commas. They and their descendants are the
  // program to replay. If this is empty, the program is every task except those that `plugsched
  // record` named "other".
  std::string tree;
  std::optional<bool> background;  // replay the other tasks too, as load; false if unset
  // Also keeps when and where the dropped tasks ran, so that Workload::recorded shows what every
  // CPU did. This takes memory for each context switch in the trace.
  bool with_dropped_threads = false;
};

// Fills in the workload's `recorded`, and its `fidelity` except for the figures of the replay.
// `file` is the name that errors give.
absl::StatusOr<Workload> ReadTrace(TextStream& text, const std::string& file,
                                   const TraceOptions& options = {});

}  // namespace plugsched
