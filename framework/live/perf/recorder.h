// Records the kernel's scheduler events while a command runs. To disturb the command as little as
// possible, the recorder only copies raw bytes to temporary files, and decodes them afterwards.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

// Receives the recorded events, and the number of events in each gap where some were lost.
struct RecordingListener {
  // Events come in order of time. Every task outside the command's tree is named kOutsiderName.
  std::function<void(const KernelEvent&)> on_event;
  std::function<void(Cpu, int64_t)> on_loss;
};

// A summary of a finished recording.
struct Recording {
  int exit_status = 0;
  bool started = false;  // the command could be run
  int64_t tasks = 0;
  int64_t tasks_left = 0;  // tasks that outlived the command
  int64_t lost_events = 0;
  Duration elapsed{};
};

// Starts the command only if it can be recorded. Calls the listener after the command has ended.
absl::StatusOr<Recording> Record(const std::vector<std::string>& command,
                                 const RecordingListener& listener);

}  // namespace plugsched
