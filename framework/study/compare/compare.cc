#include "framework/study/compare/compare.h"

#include <algorithm>
#include <utility>

#include "framework/model/status.h"
#include "framework/study/compare/figures.h"
#include "framework/study/run_set.h"
#include "framework/study/seed_budget.h"

namespace plugsched {
namespace {

bool NeedsOtherRuns(const Formula& formula) {
  return std::ranges::any_of(formula.terms, [](const Quantity& term) {
    return !term.scheduler.empty() || !term.tunables.empty() || !term.variant.empty();
  });
}

// A comparison while its seeds are being run.
class Comparer {
 public:
  Comparer(const Workload& workload, std::vector<Contender> contenders,
           const CompareOptions& options, const JobRunner& runner)
      : workload_(workload),
        contenders_(std::move(contenders)),
        options_(options),
        runner_(runner) {
    comparison_.seeds_asked_for = options.seeds.value_or(1);
    comparison_.has_goal = options.goal.has_value();
    comparison_.runs.resize(contenders_.size());
    for (const Contender& contender : contenders_)
      comparison_.schedulers.push_back(contender.Name());
  }

  absl::StatusOr<Comparison> Run() && {
    PS_RETURN_IF_ERROR(RunUpTo(comparison_.seeds_asked_for));
    if (contenders_.empty()) return std::move(comparison_);
    const std::vector<int> rounds = PlanRounds();
    for (const int seeds : rounds) {
      PS_RETURN_IF_ERROR(RunUpTo(seeds));
      if (contenders_.empty()) return std::move(comparison_);
      PS_RETURN_IF_ERROR(Judge({options_.margin, static_cast<double>(rounds.size())}));
      if (!comparison_.ranking || comparison_.ranking->IsSettled()) break;
    }
    return std::move(comparison_);
  }

 private:
  bool NeedsRanking() const { return options_.goal || contenders_.size() > 1; }

  std::vector<int> PlanRounds() const {
    const int done = comparison_.seeds();
    if (options_.max_seeds)
      return Rounds(std::max(done, kFirstRoundSeeds), std::max(done, *options_.max_seeds));
    if (options_.seeds || !NeedsRanking()) return {done};
    Duration cost{};
    for (const std::vector<RunResult>& runs : comparison_.runs) cost += CostOf(runs.front());
    return Rounds(kFirstRoundSeeds, AffordableSeeds(cost, options_.goal.has_value()));
  }

  // A scheduler that fails leaves the comparison.
  absl::Status RunUpTo(int seeds) {
    // The runs that the user asked for are as `run` makes them, unless they are only for a ranking.
    const int unshaken = options_.goal ? 1 : comparison_.seeds_asked_for;
    const double shake = HasRandomWork(workload_) ? 0 : kDefaultShake;
    std::vector<std::vector<Job>> batches;
    for (const Contender& contender : contenders_) {
      std::vector<Job>& jobs = batches.emplace_back();
      for (int run = comparison_.seeds(); run < seeds; ++run)
        jobs.push_back({&workload_, &contender, workload_.seed + run, run < unshaken ? 0 : shake});
    }
    PS_ASSIGN_OR_RETURN(std::vector<BatchResult> results, runner_.RunBatches(batches));
    int column = 0;
    for (BatchResult& result : results) {
      if (result.ok()) {
        std::ranges::move(*result, std::back_inserter(comparison_.runs[column++]));
        continue;
      }
      comparison_.failures.push_back(
          {comparison_.schedulers[column], std::string(result.status().message())});
      contenders_.erase(contenders_.begin() + column);
      comparison_.schedulers.erase(comparison_.schedulers.begin() + column);
      comparison_.runs.erase(comparison_.runs.begin() + column);
    }
    return absl::OkStatus();
  }

  // Fills in the table, and ranks on the goal, else the headline, else the most telling figure.
  absl::Status Judge(const RankingRules& rules) {
    std::optional<Ranking> ranking;
    if (options_.goal) {
      ranking = RankOn(*options_.goal, comparison_, rules);
      if (!ranking->HasMeasurements()) return At({workload_.file}, options_.goal->NoValue());
    } else if (NeedsRanking()) {
      PS_ASSIGN_OR_RETURN(ranking, RankOnHeadline(rules));
    }
    CompareFigures(workload_, rules, std::move(ranking), comparison_);
    if (!NeedsRanking()) comparison_.ranking.reset();
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Ranking>> RankOnHeadline(const RankingRules& rules) const {
    const std::optional<Formula>& headline = workload_.claims.headline;
    // A plugin file is not loaded merely because a headline names it.
    if (!headline || std::ranges::any_of(headline->terms, IsPluginFile, &Quantity::scheduler))
      return std::nullopt;
    const Goal goal = Goal::Of(*headline, workload_.claims);
    PS_ASSIGN_OR_RETURN(Ranking ranking, NeedsOtherRuns(*headline)
                                             ? RankOnOtherRuns(goal, rules)
                                             : RankOn(goal, comparison_, rules));
    if (!ranking.HasMeasurements()) return std::nullopt;
    return ranking;
  }

  // For a goal that is measured in another variant, or under other tunables.
  absl::StatusOr<Ranking> RankOnOtherRuns(const Goal& goal, const RankingRules& rules) const {
    const std::vector<uint64_t> seeds = SeedsOf(comparison_);
    RunSet runs(workload_, contenders_);
    for (const std::string& name : comparison_.schedulers) {
      for (const uint64_t seed : seeds) PS_RETURN_IF_ERROR(runs.Need(goal.formula, name, seed));
    }
    PS_RETURN_IF_ERROR(runs.Run(runner_));
    std::vector<Placing> placings;
    for (const std::string& name : comparison_.schedulers) {
      Placing& placing = placings.emplace_back(Placing{name});
      for (const uint64_t seed : seeds) {
        placing.runs.push_back(goal.In([&](const Quantity& term) -> const RunResult& {
          return runs.ResultOf(term, name, seed);
        }));
      }
    }
    return Ranking::Of(goal, seeds, std::move(placings), rules);
  }

  const Workload& workload_;
  std::vector<Contender> contenders_;  // in step with the columns of comparison_
  const CompareOptions& options_;
  const JobRunner& runner_;
  Comparison comparison_;
};

}  // namespace

absl::StatusOr<Comparison> Compare(const Workload& workload, std::vector<Contender> contenders,
                                   const CompareOptions& options, const JobRunner& runner) {
  return Comparer(workload, std::move(contenders), options, runner).Run();
}

}  // namespace plugsched
