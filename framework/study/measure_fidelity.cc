#include "framework/study/measure_fidelity.h"

#include <cmath>

#include "framework/model/metric.h"
#include "framework/sim/simulator.h"

namespace plugsched {
namespace {

// Gives nothing if the replay cannot run to its end.
std::optional<Timing> ReplayedTiming(const Workload& workload, const Fidelity& fidelity) {
  const absl::StatusOr<Plugin> plugin = FindPlugin(fidelity.scheduler);
  if (!plugin.ok()) return std::nullopt;
  const absl::StatusOr<RunResult> result =
      Simulate(workload, *plugin, {.progress = ProgressReporter(workload)});
  if (!result.ok() || result->cut_short) return std::nullopt;
  const Selection tasks = TasksNamed(*result, fidelity.tasks);
  const auto length = [&](Metric metric) {
    return Duration(std::llround(Measure(*result, metric, tasks).value_or(0)));
  };
  return Timing{length(Metric::kReal), length(Metric::kWait)};
}

}  // namespace

absl::Status MeasureFidelity(Workload& workload, const JobRunner& runner) {
  if (!workload.fidelity) return absl::OkStatus();
  Fidelity& fidelity = *workload.fidelity;
  PS_ASSIGN_OR_RETURN(fidelity.replayed, runner.InChild<std::optional<Timing>>(
                                             [&] { return ReplayedTiming(workload, fidelity); }));
  return absl::OkStatus();
}

}  // namespace plugsched
