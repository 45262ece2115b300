// Records the kernel's scheduler events for a command, for running processes or for the whole
// machine. To disturb them as little as possible, the recorder only copies raw bytes to temporary
// files, and decodes them afterwards.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/recorded_settings.h"

namespace plugsched {

// What to record, and for how long. A recording ends after `duration`, or when the command ends.
// With no command, it also ends at a signal, or when no recorded task is left.
struct RecordingPlan {
  std::vector<std::string> command;
  std::vector<Tid> processes;  // with their descendants
  bool all_tasks = false;
  std::optional<Duration> duration;

  bool attaches() const { return all_tasks || !processes.empty(); }
};

// A summary of a finished recording.
struct Recording {
  bool started = false;       // the command could be run, or there was none
  bool command_runs = false;  // the time was up before the command ended
  int64_t tasks = 0;          // the recorded tasks that ran
  int64_t tasks_left = 0;     // those of them that outlived the recording
  int64_t lost_events = 0;
  Duration elapsed{};
};

// Receives a recording after it has ended. on_header is called first, and on_end last.
struct RecordingListener {
  std::function<void()> on_start;  // this alone is called earlier, as the recording begins
  std::function<void(const TracedMachine&, const RecordingFacts&)> on_header;
  // Events come in order of time. Every task that is not being recorded is named kOutsiderName.
  std::function<void(const KernelEvent&)> on_event;
  std::function<void(const SettingsNote&)> on_settings;
  std::function<void(Cpu, int64_t)> on_loss;  // the number of events in a gap
  std::function<absl::Status(const Recording&)> on_end;
};

// Starts the command only if it can be recorded. Returns its exit status once it has ended, or 0 if
// there is no command.
absl::StatusOr<int> Record(const RecordingPlan& plan, const RecordingListener& listener);

}  // namespace plugsched
