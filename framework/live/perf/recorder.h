// Records the scheduler's events while a command runs. During the run it only copies raw bytes to
// unnamed files, so as to disturb the command little.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

struct RecordingListener {
  // In order of time. Tasks that are not the command's are all called kOutsiderName.
  std::function<void(const KernelEvent&)> on_event;
  std::function<void(Cpu, int64_t)> on_loss;
};

struct Recording {
  int exit_status = 0;
  bool started = false;  // the command could be run
  int64_t tasks = 0;
  int64_t tasks_left = 0;  // that outlived the command
  int64_t lost_events = 0;
  Duration elapsed{};
};

// The command is not started unless it can be recorded. The listener is called after its end.
absl::StatusOr<Recording> Record(const std::vector<std::string>& command,
                                 const RecordingListener& listener);

}  // namespace plugsched
