#include "framework/trace/trace_reader.h"

#include <algorithm>
#include <memory>

#include "framework/model/status.h"
#include "framework/trace/caveats.h"
#include "framework/trace/programs.h"
#include "framework/trace/replay_end.h"
#include "framework/trace/trace_checks.h"
#include "framework/trace/trace_text.h"
#include "framework/trace/traced_cpus.h"
#include "framework/trace/traced_kernel.h"
#include "framework/trace/tracker.h"

namespace plugsched {

absl::StatusOr<Workload> ReadTrace(TextStream& text, const std::string& file,
                                   const TraceOptions& options) {
  Tracker tracker(options);
  const TraceListener listener{[&](const KernelEvent& event) { tracker.OnEvent(event); },
                               [&](Cpu cpu) { tracker.OnLoss(cpu); },
                               [&](const TraceNotes& notes) { tracker.OnHeader(notes); }};
  PS_ASSIGN_OR_RETURN(const TraceNotes notes, ScanTrace(text, file, listener));
  RecordedHistory history = tracker.Finish();
  PS_RETURN_IF_ERROR(CheckUsable(notes, history, options, file));

  Fidelity fidelity{.caveats = CaveatsOf(notes, history, AttributeWakeups(history))};
  Workload workload{.file = file};
  const std::vector<Cpu> cpus = SimulatedCpus(notes, history, options.background.value_or(false));
  workload.machine.cpus = static_cast<int>(cpus.size());
  workload.machine.idle_exit = history.idle_exit;
  Time origin = kNever;
  for (const RecordedThread& thread : history.threads) {
    if (thread.replayed()) origin = std::min(origin, thread.start);
  }
  AddPrograms(history, origin, workload, fidelity);
  SetTaskSettings(notes, history, cpus, workload, fidelity);
  SetKernel(notes, history, workload, fidelity);
  SetTiming(history, origin, workload, fidelity);
  workload.recorded =
      std::make_shared<RecordedRun>(tracker.schedule().Finish(history, workload, cpus, origin));
  for (const Caveat& caveat : fidelity.caveats) {
    if (caveat.damage) workload.warnings.push_back(Origin{file}.Prefix() + caveat.message);
  }
  workload.fidelity = std::move(fidelity);
  return workload;
}

}  // namespace plugsched
