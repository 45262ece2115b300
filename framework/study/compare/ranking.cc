#include "framework/study/compare/ranking.h"

#include <algorithm>

#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr int kFewestRuns = 7;
constexpr int kFewestShakenRuns = 2;

}  // namespace

absl::Status RankOn(const Goal& goal, const Workload& workload,
                    const std::vector<Contender>& contenders, const JobRunner& runner,
                    Comparison& comparison) {
  if (std::ranges::none_of(comparison.runs,
                           [&](const RunResult& run) { return goal.In(run).has_value(); })) {
    return At({workload.file}, goal.NoValue());
  }
  const int seeds = comparison.seeds;
  const int shaken_runs = std::max(kFewestRuns - seeds, kFewestShakenRuns);
  std::vector<std::vector<Job>> batches;
  for (const Contender& contender : contenders) {
    std::vector<Job>& jobs = batches.emplace_back();
    for (int run = 0; run < shaken_runs; ++run) {
      jobs.push_back({&workload, &contender, workload.seed + seeds + run, kDefaultShake});
    }
  }
  PS_ASSIGN_OR_RETURN(const std::vector<BatchResult> shaken, runner.RunBatches(batches));

  std::vector<Placing> placings;
  for (size_t i = 0; i < contenders.size(); ++i) {
    if (!shaken[i].ok()) {
      comparison.failures.push_back(
          {comparison.schedulers[i], std::string(shaken[i].status().message())});
      continue;
    }
    std::vector<std::optional<double>> values(seeds + shaken_runs);
    for (int run = 0; run < std::ssize(values); ++run) {
      values[run] =
          goal.In(run < seeds ? comparison.runs[i * seeds + run] : (*shaken[i])[run - seeds]);
    }
    placings.push_back({comparison.schedulers[i], Spread::Of(values)});
  }
  if (!placings.empty())
    comparison.ranking = Ranking::Of(goal, seeds + shaken_runs, std::move(placings));
  return absl::OkStatus();
}

}  // namespace plugsched
