#include "framework/study/compare/figures.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "framework/study/compare/figure_choice.h"
#include "framework/study/compare/sections.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

// `measure` gets a run, and its index among all the runs of the comparison.
Ranking RankBy(const Goal& goal, std::vector<Placing> placings, const Comparison& comparison,
               const RankingRules& rules,
               const std::function<Measurement(const RunResult&, size_t)>& measure) {
  size_t index = 0;
  for (size_t column = 0; column < placings.size(); ++column) {
    for (const RunResult& run : comparison.runs[column])
      placings[column].runs.push_back(measure(run, index++));
  }
  return Ranking::Of(goal, SeedsOf(comparison), std::move(placings), rules);
}

Measurement CellOf(const Goal& goal, const RunResult& run, const Selection& selection) {
  // A figure that judges nothing can be shown even for a run that was cut short.
  if (run.cut_short && goal.better == Better::kNeither)
    return {Measure(run, goal.metric(), selection)};
  return goal.In(run, selection);
}

Mark MarkFor(const Placing& placing, bool is_real) {
  if (placing.is_excluded()) return placing.value ? Mark::kOtherWork : Mark::kNone;
  if (!is_real) return Mark::kNone;
  if (placing.rank == 1) return Mark::kBest;
  if (placing.is_worst) return Mark::kWorst;
  return placing.standing == Standing::kWorse || !placing.value ? Mark::kNone : Mark::kUnsure;
}

ComparedMetric RowOf(const Ranking& ranking, const std::vector<ComparedColumn>& columns) {
  const bool is_judged = ranking.goal.better != Better::kNeither;
  const bool is_real = is_judged && ranking.HasRealDifference();
  ComparedMetric row{ranking.goal};
  for (const ComparedColumn& column : columns) {
    const Placing& placing = ranking.PlacingOf(column.name);
    row.values.push_back({placing.value, placing.at_least, MarkFor(placing, is_real)});
    row.could_be_chance |= placing.is_sound() && placing.mean() != ranking.placings.front().mean();
  }
  row.could_be_chance &= ranking.HasEnoughRuns() && !ranking.HasRealDifference();
  if (is_real) std::tie(row.best, row.worst) = std::pair(BestOf(ranking), WorstOf(ranking));
  return row;
}

bool HasValues(const Ranking& ranking) {
  return std::ranges::any_of(ranking.placings, [](const Placing& placing) {
    return std::ranges::any_of(placing.runs,
                               [](const Measurement& run) { return run.value.has_value(); });
  });
}

bool IsSameRow(const Goal& one, const Goal& other) {
  return one.Label() == other.Label() && one.better == other.better;
}

int64_t JudgedRows(const std::vector<SectionPlan>& plans) {
  int64_t rows = 0;
  for (const SectionPlan& plan : plans) {
    if (!plan.section.is_shown) continue;
    rows += std::ranges::count_if(
        plan.metrics, [](Metric metric) { return InfoOf(metric).better != Better::kNeither; });
  }
  return rows;
}

}  // namespace

std::vector<uint64_t> SeedsOf(const Comparison& comparison) {
  std::vector<uint64_t> seeds(comparison.seeds());
  std::ranges::transform(comparison.runs.front(), seeds.begin(), &RunResult::seed);
  return seeds;
}

Figures::Figures(std::span<const Workload> workloads) : workloads_(workloads) {
  if (workloads.size() == 1) return;
  for (const Workload& workload : workloads) meters_.emplace_back(workload);
}

std::vector<Placing> Figures::PlacingsFor(const std::vector<Quantity>& terms,
                                          const Comparison& comparison) const {
  std::vector<Placing> placings;
  placings.reserve(comparison.columns.size());
  for (const ComparedColumn& column : comparison.columns) placings.push_back({column.name});
  if (meters_.empty()) return placings;
  for (const Quantity& term : terms) {
    std::vector<std::optional<Work>> works;
    works.reserve(meters_.size());
    for (const WorkMeter& meter : meters_)
      works.push_back(meter.WorkBehind(term.metric, term.tasks));
    const ComparedColumn* standard = nullptr;
    for (size_t i = 0; i < placings.size(); ++i) {
      const ComparedColumn& column = comparison.columns[i];
      const std::optional<Work>& work = works[column.workload];
      if (!work) {
        placings[i].exclusion = "has no such task or request";
      } else if (standard == nullptr) {
        standard = &column;
      } else if (column.workload != standard->workload &&
                 !work->IsSameAs(works[standard->workload].value_or(Work()))) {
        placings[i].exclusion =
            absl::StrCat("does different work from ", standard->name, ", and so is not ranked");
      }
    }
  }
  return placings;
}

Ranking Figures::RankOn(const Goal& goal, const Comparison& comparison,
                        const RankingRules& rules) const {
  // Goal::In takes the whole of a replay to be the recorded program, without its background load.
  std::vector<Quantity> terms = goal.formula.terms;
  for (Quantity& term : terms) {
    if (const std::optional<Fidelity>& fidelity = workloads_.front().fidelity;
        fidelity && term.tasks.empty())
      term.tasks = fidelity->tasks;
  }
  return RankBy(goal, PlacingsFor(terms, comparison), comparison, rules,
                [&](const RunResult& run, size_t /*index*/) { return goal.In(run); });
}

void Figures::Fill(RankingRules rules, std::optional<Ranking> ranking,
                   Comparison& comparison) const {
  std::vector<SectionPlan> plans = PlanSections(workloads_, comparison);
  // Any row may earn a star, so the rows share the error rate.
  rules.rankings *= static_cast<double>(JudgedRows(plans));

  comparison.sections.clear();
  comparison.headline = ranking ? std::optional(RowOf(*ranking, comparison.columns)) : std::nullopt;
  FigureChoice choice;
  for (SectionPlan& plan : plans) {
    for (const Metric metric : plan.metrics) {
      const Goal goal = Goal::Of(metric, plan.section.group.value_or(""));
      Ranking row = RankBy(goal, PlacingsFor(goal.formula.terms, comparison), comparison, rules,
                           [&](const RunResult& run, size_t index) {
                             return CellOf(goal, run, plan.selections[index]);
                           });
      if (!HasValues(row)) continue;
      // The marks in the verdict's own row must agree with the verdict.
      const bool is_headline =
          ranking && !workloads_.front().fidelity && IsSameRow(ranking->goal, goal);
      plan.section.metrics.push_back(RowOf(is_headline ? *ranking : row, comparison.columns));
      if (is_headline && plan.section.is_shown) comparison.headline.reset();
      if (plan.section.is_shown) choice.Offer(std::move(row));
    }
    comparison.sections.push_back(std::move(plan.section));
  }
  if (!ranking) ranking = choice.Take();
  // No figure has a value if every run was cut short, and the verdict must then say so.
  comparison.ranking =
      ranking ? *std::move(ranking) : RankOn(Goal::Of(Metric::kReal), comparison, rules);
}

}  // namespace plugsched
