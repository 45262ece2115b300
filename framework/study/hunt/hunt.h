// Searches small workloads for the one on which a scheduler does worst, and cuts it down.
#pragma once

#include <vector>

#include "framework/study/hunt/harm_evaluator.h"

namespace plugsched {

struct HuntOptions {
  Sketch base;  // the machine, and any tasks to start from
  bool any_cpus = true;
  int64_t runs = 1;  // for the search; cutting down and confirming take some more
  uint64_t seed = 1;
  bool guided = true;  // or else it samples at random, for comparison
  bool wants_second =
      false;  // the worst that sleepers do, if busy tasks did the first; or the reverse
  std::function<void(double)> progress;
};

struct HuntResult {
  Sketch sketch;
  Harm harm;  // its factor is the least that any seed or small change gave
};

// The worst first; none if no harm worth the name survives.
absl::StatusOr<std::vector<HuntResult>> Hunt(HarmEvaluator& evaluator, const HuntOptions& options);

}  // namespace plugsched
