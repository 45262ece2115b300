// Judges how close a run under the real kernel's scheduler is to a simulation of the same workload.
// docs/live.md gives the tolerances.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/measurement.h"

namespace plugsched {

// One metric of one group of tasks, or of one kind of request, in both runs.
struct FigurePair {
  std::string subject;
  bool is_request = false;
  Metric metric = Metric::kShare;
  Measurement kernel;
  Measurement model;
  std::optional<double> tolerance;  // in the metric's unit; absent if the figure is not judged
  std::string settings;  // such as "nice 5", if the figure is for only those tasks of the group

  // The difference as a multiple of the tolerance. It is infinite if only one run has a value, and
  // 0 if the figure is not judged.
  double Distance() const;
  bool IsFar() const { return Distance() > 1; }
};

// The figures of both runs, and the verdict on them.
struct Closeness {
  enum class Verdict : uint8_t { kClose, kFar, kUnknown };

  Verdict verdict = Verdict::kUnknown;
  std::string obstacle;  // why the verdict is kUnknown
  std::vector<FigurePair> figures;
};

// Both runs must be of the same workload.
Closeness ClosenessOf(const RunResult& kernel, const RunResult& model,
                      const Disturbance& disturbance);

// Returns `part` as a percentage of the time of all the run's CPUs.
double PercentOfCpus(Duration part, const RunResult& result);

}  // namespace plugsched
