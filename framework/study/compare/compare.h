// Runs one workload under several schedulers, with as many seeds as a verdict needs.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// What to rank on, and how many seeds to spend. With `seeds` alone, no seeds are added.
struct CompareOptions {
  std::optional<Goal> goal;
  std::optional<int> seeds;
  std::optional<int> max_seeds;
  double margin = kDefaultMargin;
};

// The seeds count up from the workload's own. A scheduler that fails on any seed gets no column,
// and is listed in `failures`. If every scheduler fails, the comparison has no runs and no
// sections.
absl::StatusOr<Comparison> Compare(const Workload& workload, std::vector<Contender> contenders,
                                   const CompareOptions& options, const JobRunner& runner);

}  // namespace plugsched
