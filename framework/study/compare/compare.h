// Runs a workload, or several forms of it, under several schedulers, with as many seeds as a
// verdict needs.
#pragma once

#include <optional>
#include <span>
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
  std::optional<double> shake;  // see FragilityOptions
};

// The workloads must differ in their variants or what-ifs. The first gives the headline, and the
// seed from which all the seeds count up. A column in which a plugin fails on any seed is left out,
// and is listed in `failures`. If all fail, the comparison has no runs and no sections.
absl::StatusOr<Comparison> Compare(std::span<const Workload> workloads,
                                   const std::vector<Contender>& contenders,
                                   const CompareOptions& options, const JobRunner& runner);

inline absl::StatusOr<Comparison> Compare(const Workload& workload,
                                          const std::vector<Contender>& contenders,
                                          const CompareOptions& options, const JobRunner& runner) {
  return Compare(std::span(&workload, 1), contenders, options, runner);
}

}  // namespace plugsched
