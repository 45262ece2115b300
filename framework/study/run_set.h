// Evaluates the formulas of expectations and published figures, such as "share of hog under ule".
// It first collects the runs that the formulas need, so that each run is made only once:
//
//   RunSet runs(workload, contenders);
//   runs.Need(formula, "ule", seed);
//   runs.Run(runner);
//   runs.ValueOf(formula, "ule", seed);
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// The distinct runs that a set of formulas needs, and then the results of those runs.
class RunSet {
 public:
  // A formula may also name a scheduler that is not among `chosen`. Such a scheduler runs with its
  // default tunables.
  RunSet(const Workload& workload, const std::vector<Contender>& chosen)
      : workload_(workload), chosen_(chosen) {}

  // Adds the runs that the formula needs. `judged` is the scheduler under test, which is used for
  // each term of the formula that names no scheduler.
  absl::Status Need(const Formula& formula, const std::string& judged, uint64_t seed);
  absl::Status Run(const JobRunner& runner);

  // A task that never finished counts as finishing infinitely late.
  std::optional<double> ValueOf(const Formula& formula, const std::string& judged,
                                uint64_t seed) const;
  const RunResult& ResultOf(const Quantity& term, const std::string& judged, uint64_t seed) const;

 private:
  const Workload& workload_;
  const std::vector<Contender>& chosen_;
  std::deque<Contender> contenders_;
  std::vector<Job> jobs_;
  std::map<std::vector<std::string>, size_t> job_numbers_;
  std::vector<RunResult> results_;
};

// Gives the contender in `chosen` that has this name, or else finds the plugin. `named_at` is the
// place in a file that gives the name.
absl::StatusOr<Contender> FindContender(const std::string& name,
                                        const std::vector<Contender>& chosen,
                                        const Origin& named_at);

}  // namespace plugsched
