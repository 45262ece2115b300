// Evaluates the formulas of expectations and published figures, such as "share of hog under ule".
// It first collects the runs that the formulas need, so that each run is made only once:
//
//   RunSet runs(workload, contenders);
//   runs.Need(formula, "ule", seed);
//   runs.Run(runner);
//   runs.MeasurementOf(formula, "ule", seed);
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "framework/model/measurement.h"
#include "framework/study/job_runner.h"

namespace plugsched {

// The distinct runs that a set of formulas needs, and then the results of those runs.
class RunSet {
 public:
  // A formula may also name a scheduler that is not among `chosen`. Such a scheduler runs with its
  // default tunables.
  RunSet(const Workload& workload, const std::vector<Contender>& chosen)
      : workload_(workload), chosen_(chosen) {}

  // Adds the runs that the formula needs. `judged` is the Name() of the contender under test. It is
  // used for each term that names no scheduler, or that names its plugin and no other contender.
  absl::Status Need(const Formula& formula, const std::string& judged, uint64_t seed);
  absl::Status Run(const JobRunner& runner);

  // Gives the formula's value with its flaw. Here the reason begins with the scheduler's name,
  // because the terms may run under different schedulers. An endless task finishes infinitely late.
  Measurement MeasurementOf(const Formula& formula, const std::string& judged, uint64_t seed) const;

  // Whether the true value is known to be within the bound. A flawed measurement may be too low, so
  // it cannot meet an upper bound or, as a denominator, a lower bound.
  bool Holds(const Expectation& expectation, const std::string& judged, uint64_t seed) const;

  // Gives the plain value, in which a task that did not finish counts as finishing infinitely late.
  std::optional<double> ValueOf(const Formula& formula, const std::string& judged,
                                uint64_t seed) const;
  const RunResult& ResultOf(const Quantity& term, const std::string& judged, uint64_t seed) const;

 private:
  // Gives the formula's terms, each with the name of the scheduler under which it runs.
  std::vector<Quantity> TermsOf(const Formula& formula, const std::string& judged) const;
  Measurement MeasurementOfTerm(const Quantity& term, uint64_t seed) const;

  const Workload& workload_;
  const std::vector<Contender>& chosen_;
  std::deque<Contender> contenders_;
  std::vector<Job> jobs_;
  std::map<std::vector<std::string>, size_t> job_numbers_;
  std::vector<RunResult> results_;
};

// Gives the contender in `chosen` that has this Name(). Otherwise it gives the plugin of this name
// with its default tunables, and looks first among the plugins of `chosen`. `named_at` is the place
// in a file that gives the name.
absl::StatusOr<Contender> FindContender(const std::string& name,
                                        const std::vector<Contender>& chosen,
                                        const Origin& named_at);

}  // namespace plugsched
