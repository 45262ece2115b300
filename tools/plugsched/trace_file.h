// Streams a run's schedule to a file, as ftrace text.
#pragma once

#include <utility>

#include "framework/report/ftrace_writer.h"
#include "framework/study/schedule_tracer.h"
#include "tools/plugsched/output_file.h"

namespace plugsched {

class TraceFile {
 public:
  TraceFile(OutputFile file, const Topology& topology, int hz)
      : file_(std::move(file)),
        writer_({static_cast<int>(topology.size()), hz},
                [this](std::string_view text) { file_.Append(text); }),
        tracer_(topology, {[this](const KernelEvent& event) { writer_.Write(event); },
                           [this](const KernelEvent& event, int priority) {
                             writer_.WriteCounter(event, "PR:", priority);
                           }}) {}

  Observer& observer() { return tracer_; }

  absl::Status Finish(Time end) {
    tracer_.Finish(end);
    return file_.Commit();
  }

 private:
  OutputFile file_;
  FtraceWriter writer_;
  ScheduleTracer tracer_;
};

}  // namespace plugsched
