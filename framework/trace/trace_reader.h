// Reads a Linux scheduler trace as a workload that keeps what the programs wanted, and drops what
// the old scheduler did. It streams: memory follows the bursts that are kept.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"
#include "framework/os/text_stream.h"

namespace plugsched {

struct TraceOptions {
  // A process id or name: the program is that process and its descendants. Without one, it is every
  // task but those that a recording calls "other".
  std::string tree;
  std::optional<bool> background;  // whether to keep the rest as load; by default not
};

// The workload's `fidelity` lacks only the replayed timing. `file` is the name for errors.
absl::StatusOr<Workload> ReadTrace(TextStream& text, const std::string& file,
                                   const TraceOptions& options = {});

}  // namespace plugsched
