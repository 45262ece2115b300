#include "framework/study/compare/compare.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "framework/model/status.h"
#include "framework/study/compare/figures.h"
#include "framework/study/doubts.h"
#include "framework/study/fragility_report.h"
#include "framework/study/run_set.h"
#include "framework/study/seed_budget.h"

namespace plugsched {
namespace {

bool NeedsOtherRuns(const Formula& formula) {
  return std::ranges::any_of(formula.terms, [](const Quantity& term) {
    return !term.scheduler.empty() || !term.tunables.empty() || !term.variant.empty();
  });
}

// Says what tells a workload from the others. A variant that all of them share does not.
std::string DistinctionOf(const Workload& workload, std::span<const Workload> all) {
  std::vector<std::string> parts;
  if (!workload.variant.empty() &&
      std::ranges::count(all, workload.variant, &Workload::variant) < std::ssize(all))
    parts.push_back(workload.variant);
  for (const WhatIf& what_if : workload.what_ifs) parts.push_back(what_if.text);
  return parts.empty() ? "as is" : Printable(absl::StrJoin(parts, ", "));
}

absl::StatusOr<std::vector<ComparedColumn>> ColumnsFor(std::span<const Workload> workloads,
                                                       const std::vector<Contender>& contenders) {
  std::vector<std::string> endings;
  for (const Workload& workload : workloads) {
    const std::string distinction = DistinctionOf(workload, workloads);
    const std::string ending = workloads.size() > 1 ? " [" + distinction + "]" : "";
    if (std::ranges::count(endings, ending) > 0)
      return BadInput("two columns would both be ", Quoted(distinction));
    endings.push_back(ending);
  }
  std::vector<ComparedColumn> columns;
  for (size_t contender = 0; contender < contenders.size(); ++contender) {
    for (size_t workload = 0; workload < workloads.size(); ++workload)
      columns.push_back({contenders[contender].Name() + endings[workload], contender, workload});
  }
  return columns;
}

// A comparison while its seeds are being run.
class Comparer {
 public:
  Comparer(std::span<const Workload> workloads, const std::vector<Contender>& contenders,
           std::vector<ComparedColumn> columns, const CompareOptions& options,
           const JobRunner& runner)
      : workloads_(workloads), contenders_(contenders), options_(options), runner_(runner) {
    comparison_.seeds_asked_for = options.seeds.value_or(1);
    comparison_.has_goal = options.goal.has_value();
    comparison_.has_several_workloads = workloads.size() > 1;
    comparison_.runs.resize(columns.size());
    comparison_.columns = std::move(columns);
    for (const Workload& workload : workloads) GatherDoubts(workload.fidelity, comparison_.doubts);
  }

  absl::StatusOr<Comparison> Run() && {
    PS_RETURN_IF_ERROR(RunUpTo(comparison_.seeds_asked_for));
    if (comparison_.columns.empty()) return std::move(comparison_);
    const std::vector<int> rounds = PlanRounds();
    for (const int seeds : rounds) {
      PS_RETURN_IF_ERROR(RunUpTo(seeds));
      if (comparison_.columns.empty()) return std::move(comparison_);
      PS_RETURN_IF_ERROR(Judge({options_.margin, static_cast<double>(rounds.size())}));
      if (!comparison_.ranking || comparison_.ranking->IsSettled()) break;
    }
    PS_RETURN_IF_ERROR(TestColumnsForFragility());
    return std::move(comparison_);
  }

 private:
  const Workload& first() const { return workloads_.front(); }
  bool NeedsRanking() const { return options_.goal || comparison_.columns.size() > 1; }

  std::vector<int> PlanRounds() const {
    const int done = comparison_.seeds();
    if (options_.max_seeds)
      return Rounds(std::max(done, kFirstRoundSeeds), std::max(done, *options_.max_seeds));
    if (options_.seeds || !NeedsRanking()) return {done};
    Duration cost{};
    for (const std::vector<RunResult>& runs : comparison_.runs) cost += CostOf(runs.front());
    return Rounds(kFirstRoundSeeds, AffordableSeeds(cost, options_.goal.has_value()));
  }

  // The variations only give a range. They have no part in the figures or in the ranking.
  absl::Status TestColumnsForFragility() {
    FragilityOptions options{options_.shake};
    if (const std::optional<Ranking>& ranking = comparison_.ranking;
        ranking && !NeedsOtherRuns(ranking->goal.formula))
      options.goal = ranking->goal;
    std::vector<FragilitySubject> subjects;
    subjects.reserve(comparison_.columns.size());
    for (const ComparedColumn& column : comparison_.columns) {
      subjects.push_back(
          {{&workloads_[column.workload], &contenders_[column.contender], first().seed},
           comparison_.runs[subjects.size()]});
    }
    PS_ASSIGN_OR_RETURN(const std::vector<Fragility> outcomes,
                        TestFragility(subjects, options, runner_));
    for (size_t i = 0; i < outcomes.size(); ++i) {
      comparison_.columns[i].fragility = outcomes[i];
      NoteFragility(outcomes[i], comparison_.runs[i].front());
    }
    return absl::OkStatus();
  }

  // A column whose plugin fails leaves the comparison.
  absl::Status RunUpTo(int seeds) {
    // The runs that the user asked for are as `run` makes them, unless they are only for a ranking.
    const int unshaken = options_.goal ? 1 : comparison_.seeds_asked_for;
    std::vector<std::vector<Job>> batches;
    for (const ComparedColumn& column : comparison_.columns) {
      const Workload& workload = workloads_[column.workload];
      const double shake = HasRandomWork(workload) ? 0 : kDefaultShake;
      std::vector<Job>& jobs = batches.emplace_back();
      for (int run = comparison_.seeds(); run < seeds; ++run) {
        jobs.push_back({&workload, &contenders_[column.contender], first().seed + run,
                        run < unshaken ? 0 : shake});
      }
    }
    PS_ASSIGN_OR_RETURN(std::vector<BatchResult> results, runner_.RunBatches(batches));
    int index = 0;
    for (BatchResult& result : results) {
      if (result.ok()) {
        std::ranges::move(*result, std::back_inserter(comparison_.runs[index++]));
        continue;
      }
      const ComparedColumn& column = comparison_.columns[index];
      comparison_.failures.push_back({contenders_[column.contender].Name(),
                                      std::string(result.status().message()),
                                      comparison_.has_several_workloads ? column.name : ""});
      comparison_.columns.erase(comparison_.columns.begin() + index);
      comparison_.runs.erase(comparison_.runs.begin() + index);
    }
    return absl::OkStatus();
  }

  // Fills in the table, and ranks on the goal, else the headline, else the most telling figure.
  absl::Status Judge(const RankingRules& rules) {
    std::optional<Ranking> ranking;
    if (options_.goal) {
      ranking = figures_.RankOn(*options_.goal, comparison_, rules);
      if (!ranking->HasMeasurements()) return At({first().file}, options_.goal->NoValue());
    } else if (NeedsRanking()) {
      PS_ASSIGN_OR_RETURN(ranking, RankOnHeadline(rules));
    }
    figures_.Fill(rules, std::move(ranking), comparison_);
    if (!NeedsRanking()) comparison_.ranking.reset();
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Ranking>> RankOnHeadline(const RankingRules& rules) const {
    const std::optional<Formula>& headline = first().claims.headline;
    // A plugin file is not loaded merely because a headline names it.
    if (!headline || std::ranges::any_of(headline->terms, IsPluginFile, &Quantity::scheduler))
      return std::nullopt;
    // Such a headline chooses its own runs, so it would not show what each column changes.
    if (comparison_.has_several_workloads && NeedsOtherRuns(*headline)) return std::nullopt;
    const Goal goal = Goal::Of(*headline, first().claims);
    PS_ASSIGN_OR_RETURN(Ranking ranking, NeedsOtherRuns(*headline)
                                             ? RankOnOtherRuns(goal, rules)
                                             : figures_.RankOn(goal, comparison_, rules));
    if (!ranking.HasMeasurements()) return std::nullopt;
    return ranking;
  }

  // For a goal that is measured in another variant, or under other tunables.
  absl::StatusOr<Ranking> RankOnOtherRuns(const Goal& goal, const RankingRules& rules) const {
    const std::vector<uint64_t> seeds = SeedsOf(comparison_);
    std::vector<Contender> survivors;
    survivors.reserve(comparison_.columns.size());
    for (const ComparedColumn& column : comparison_.columns)
      survivors.push_back(contenders_[column.contender]);
    RunSet runs(first(), survivors);
    for (const ComparedColumn& column : comparison_.columns) {
      for (const uint64_t seed : seeds)
        PS_RETURN_IF_ERROR(runs.Need(goal.formula, column.name, seed));
    }
    PS_RETURN_IF_ERROR(runs.Run(runner_));
    std::vector<Placing> placings;
    for (const ComparedColumn& column : comparison_.columns) {
      Placing& placing = placings.emplace_back(Placing{column.name});
      for (const uint64_t seed : seeds) {
        placing.runs.push_back(goal.In([&](const Quantity& term) -> const RunResult& {
          return runs.ResultOf(term, column.name, seed);
        }));
      }
    }
    return Ranking::Of(goal, seeds, std::move(placings), rules);
  }

  std::span<const Workload> workloads_;
  const std::vector<Contender>& contenders_;
  const CompareOptions& options_;
  const JobRunner& runner_;
  Figures figures_{workloads_};
  Comparison comparison_;
};

}  // namespace

absl::StatusOr<Comparison> Compare(std::span<const Workload> workloads,
                                   const std::vector<Contender>& contenders,
                                   const CompareOptions& options, const JobRunner& runner) {
  PS_ASSIGN_OR_RETURN(std::vector<ComparedColumn> columns, ColumnsFor(workloads, contenders));
  return Comparer(workloads, contenders, std::move(columns), options, runner).Run();
}

}  // namespace plugsched
