// plugsched import
#include <iostream>

#include "framework/input/document_size.h"
#include "framework/input/shipped.h"
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/imported_workload.h"
#include "framework/report/table.h"
#include "framework/study/measure_fidelity.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"

namespace plugsched {
namespace {

absl::StatusOr<Exit> Import(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::string name, command_line.OnlyFile());
  PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name));
  PS_RETURN_IF_ERROR(command_line.CheckNoScheduler());
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, {Format::kTable}, {path}));
  PS_ASSIGN_OR_RETURN(const TraceOptions options, TraceOptionsFor(command_line));
  PS_ASSIGN_OR_RETURN(TextStream text, TextStream::Open(path));
  PS_ASSIGN_OR_RETURN(Workload workload, ReadTrace(text, path, options));
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line));
  PS_RETURN_IF_ERROR(MeasureFidelity(workload, runner));
  const std::string toml = ImportedWorkloadToml(workload);
  if (toml.size() > kLargestTextFile || !CheckDocumentSize(toml, path).ok()) {
    return At(
        {path},
        BadInput("the workload file for this trace would be over the limit of ",
                 kLargestTextFile >> 20, " MiB or ", kMaxValues,
                 " values; select some of its processes with --tree, or give the trace itself to "
                 "run or compare"));
  }
  PS_RETURN_IF_ERROR(output.Write(toml));
  std::cerr << FidelityText(workload.fidelity, kDefaultWidth);
  return Exit::kDone;
}

}  // namespace

Verb ImportVerb() {
  return {.name = "import",
          .summary = "turn a kernel trace into a workload file that you can edit",
          .arguments = "TRACE [-o FILE] [options]",
          .description =
              "Reads a trace from record, ftrace, trace-cmd, perf, systrace, Perfetto, LTTng or "
              "FreeBSD's KTR, compressed or not. It writes the workload that run and compare "
              "would replay.",
          .examples = {"configs/traces/build.trace -o build.toml",
                       "configs/traces/build.trace --tree cc1"},
          .options = Joined({TraceReadingOptions(),
                             IsolationFlags(),
                             {{"output,o", "FILE", "write there, not to standard output"}}}),
          .run = Import};
}

}  // namespace plugsched
