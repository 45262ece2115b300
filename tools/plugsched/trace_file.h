// Streams a run's schedule to a file, as ftrace text.
#pragma once

#include <memory>
#include <utility>

#include "framework/observe/schedule_tracer.h"
#include "framework/report/ftrace_writer.h"
#include "tools/plugsched/background_writer.h"

namespace plugsched {

class TraceFile {
 public:
  TraceFile(OutputFile file, const Topology& topology, int hz, bool live)
      : file_(std::move(file)),
        background_writer_(live ? std::make_unique<BackgroundWriter>(file_) : nullptr),
        writer_({static_cast<int>(topology.size()), hz},
                [this](std::string_view text) {
                  background_writer_ ? background_writer_->Append(text) : file_.Append(text);
                }),
        tracer_(topology, {[this](const KernelEvent& event) { writer_.Write(event); },
                           [this](const KernelEvent& event, int priority) {
                             writer_.WriteCounter(event, "PR:", priority);
                           }}) {}

  Observer& observer() { return tracer_; }

  // Writes the last events. The file is then ready to be committed.
  absl::Status Finish(Time end) {
    tracer_.Finish(end);
    background_writer_.reset();
    return file_.Flush();
  }

  OutputFile& file() { return file_; }

 private:
  OutputFile file_;
  std::unique_ptr<BackgroundWriter> background_writer_;
  FtraceWriter writer_;
  ScheduleTracer tracer_;
};

}  // namespace plugsched
