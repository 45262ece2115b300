#include "framework/study/calibration.h"

#include <cmath>

#include "framework/model/metric.h"
#include "framework/sim/simulator.h"

namespace plugsched {

void MeasureFidelity(Workload& workload) {
  if (!workload.fidelity) return;
  Fidelity& fidelity = *workload.fidelity;
  const absl::StatusOr<Plugin> plugin = FindPlugin(fidelity.scheduler);
  if (!plugin.ok()) return;
  const absl::StatusOr<RunResult> result = Simulate(workload, *plugin);
  if (!result.ok() || result->cut_short) return;
  const Selection tasks = TasksNamed(*result, fidelity.tasks);
  const auto length = [&](Metric metric) {
    return Duration(std::llround(Measure(*result, metric, tasks).value_or(0)));
  };
  fidelity.replayed = Timing{length(Metric::kReal), length(Metric::kWait)};
}

}  // namespace plugsched
