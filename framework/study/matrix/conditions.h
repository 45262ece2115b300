// What two runs of a workload must have in common, besides the seed, for their figures to be
// comparable.
#pragma once

#include <optional>
#include <string>

#include "framework/model/time.h"
#include "framework/model/workload.h"

namespace plugsched {

struct Conditions {
  std::optional<Duration> duration;
  int cpus = 1;
  int hz = 1;
  std::string machine;  // how the machine differs from the default, but for its number of CPUs
};

Conditions ConditionsOf(const Workload& workload);

// Gives a phrase such as "the durations differ (2s in the baseline, 4s now)", or an empty string if
// the conditions are the same.
std::string HowConditionsDiffer(const Conditions& baseline, const Conditions& now);

}  // namespace plugsched
