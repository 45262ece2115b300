// The runs that some formulas need, each made once:
//
//   RunSet runs(workload, contenders);
//   runs.Need(formula, "ule", seed);
//   runs.Run(options);
//   runs.ValueOf(formula, "ule", seed);
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "framework/study/runs.h"

namespace plugsched {

class RunSet {
 public:
  // A scheduler that is not among `chosen` is a built-in one with its usual tunables.
  RunSet(const Workload& workload, const std::vector<Contender>& chosen)
      : workload_(workload), chosen_(chosen) {}

  // `judged` is the scheduler of any term that names none.
  absl::Status Need(const Formula& formula, const std::string& judged, uint64_t seed);
  absl::Status Run(const StudyOptions& options);

  // A finish that never came is infinitely late.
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

// The one of `chosen` that has this name, or else the built-in one.
absl::StatusOr<Contender> FindContender(const std::string& name,
                                        const std::vector<Contender>& chosen);

}  // namespace plugsched
