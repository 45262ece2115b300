#include "framework/study/measure_fidelity.h"

#include <cmath>

#include "framework/model/metric.h"
#include "framework/sim/simulator.h"
#include "framework/study/fidelity_doubts.h"
#include "framework/study/recorded_run.h"

namespace plugsched {
namespace {

// Gives nothing if the replay cannot run to its end.
std::optional<RunResult> ReplayUnder(const std::string& scheduler, const Workload& workload) {
  const absl::StatusOr<Plugin> plugin = FindPlugin(scheduler);
  if (!plugin.ok()) return std::nullopt;
  absl::StatusOr<RunResult> result =
      Simulate(workload, *plugin, {.progress = ProgressReporter(workload)});
  if (!result.ok() || result->cut_short) return std::nullopt;
  return *std::move(result);
}

absl::StatusOr<Fidelity> CompletedFidelity(const Workload& workload, Fidelity fidelity) {
  const std::optional<RunResult> replayed = ReplayUnder(fidelity.scheduler, workload);
  if (!replayed) {
    fidelity.doubts.push_back(
        {"unchecked", 1, "the trace could not be replayed under " + fidelity.scheduler});
    return fidelity;
  }
  const Selection tasks = TasksNamed(*replayed, fidelity.tasks);
  const auto length = [&](Metric metric) {
    return Duration(std::llround(Measure(*replayed, metric, tasks).value_or(0)));
  };
  fidelity.replayed = Timing{length(Metric::kReal), length(Metric::kWait)};
  if (workload.recorded == nullptr) return fidelity;
  PS_ASSIGN_OR_RETURN(const RunResult recorded, RecordedResult(workload));
  CompareWithRecording(*workload.recorded, recorded, *replayed, fidelity);
  return fidelity;
}

}  // namespace

absl::Status MeasureFidelity(Workload& workload, const JobRunner& runner) {
  if (!workload.fidelity) return absl::OkStatus();
  Fidelity& fidelity = *workload.fidelity;
  PS_ASSIGN_OR_RETURN(
      fidelity, runner.InChild<Fidelity>([&] { return CompletedFidelity(workload, fidelity); }));
  return absl::OkStatus();
}

}  // namespace plugsched
