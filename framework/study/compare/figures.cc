#include "framework/study/compare/figures.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "framework/report/run_text.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

constexpr size_t kMaxGroupsShown = 40;
constexpr size_t kMaxTracedGroupsShown = 6;

// The rows that one section of the table may have, and its tasks in each run.
struct SectionPlan {
  ComparedTasks section;
  std::vector<Metric> metrics;
  std::vector<Selection> selections;  // by scheduler, then by seed
};

// Whether the tasks, and not only the duration, can end the run.
bool EndsByItself(const Workload& workload, const RunResult& run) {
  return !workload.duration || run.unfinished || run.elapsed < *workload.duration ||
         std::ranges::all_of(
             run.tasks, [](const TaskResult& task) { return task.end.has_value(); });
}

std::vector<Metric> MetricsForRun(const Workload& workload, const RunResult& run) {
  std::vector<Metric> metrics{Metric::kUtilisation, Metric::kCpuTime,    Metric::kFairness,
                              Metric::kLongestWait, Metric::kLatencyP99, Metric::kSwitches};
  if (EndsByItself(workload, run)) metrics.insert(metrics.begin(), Metric::kReal);
  if (workload.machine.cpus > 1) metrics.push_back(Metric::kMigrations);
  return metrics;
}

// `spec` is the first task of the group.
std::vector<Metric> MetricsForGroup(const TaskSpec& spec, const Workload& workload) {
  std::vector<Metric> metrics;
  if (workload.fidelity) {
    // A trace's tasks get their recorded CPU time under every scheduler, so their shares say
    // little.
    metrics = {Metric::kFinish, Metric::kWait};
  } else {
    if (spec.count > 1) metrics.push_back(Metric::kFirstFinish);
    if (spec.count > 0) metrics.push_back(Metric::kFinish);
    metrics.push_back(Metric::kShare);
    if (spec.count > 1) metrics.insert(metrics.end(), {Metric::kLeastShare, Metric::kMostShare});
  }
  if (spec.count == 0) metrics.push_back(Metric::kStartLatencyP99);
  metrics.insert(metrics.end(), {Metric::kLatencyP99, Metric::kMissed});
  const bool periodic = std::ranges::count(spec.steps, Action::kPeriod, &Step::action) > 0;
  if (spec.repeat == kForever && !periodic) metrics.push_back(Metric::kLoops);
  return metrics;
}

std::vector<SectionPlan> PlanSections(const Workload& workload, const Comparison& comparison) {
  const RunResult& first = comparison.first_run();
  std::vector<SectionPlan> plans{{.metrics = MetricsForRun(workload, first)}};
  const std::vector<int> numbers = workload.GroupNumbers();
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] + 1 != std::ssize(plans)) continue;
    plans.push_back(
        {{workload.tasks[i].GroupName()}, MetricsForGroup(workload.tasks[i], workload)});
  }
  for (const std::vector<RunResult>& column : comparison.runs) {
    for (const RunResult& run : column) {
      std::vector<Selection> selections = EachGroup(run);
      selections.insert(selections.begin(), AllTasks(run));
      for (size_t i = 0; i < plans.size(); ++i) {
        plans[i].section.count = std::max(plans[i].section.count, selections[i].tasks.size());
        plans[i].selections.push_back(std::move(selections[i]));
      }
    }
  }
  std::erase_if(
      plans, [](const SectionPlan& plan) { return plan.section.group && plan.section.count == 0; });

  std::vector<double> cpu_times;
  for (size_t i = 1; i < plans.size(); ++i)
    cpu_times.push_back(Measure(first, Metric::kCpuTime, plans[i].selections.front()).value_or(0));
  const double threshold =
      BusiestThreshold(cpu_times, first.fidelity ? kMaxTracedGroupsShown : kMaxGroupsShown);
  for (size_t i = 1; i < plans.size(); ++i)
    plans[i].section.is_shown = cpu_times[i - 1] >= threshold;
  return plans;
}

// `measure` gets a run, and its index among all the runs of the comparison.
Ranking RankBy(const Goal& goal, const Comparison& comparison, const RankingRules& rules,
               const std::function<Measurement(const RunResult&, size_t)>& measure) {
  std::vector<Placing> placings;
  size_t index = 0;
  for (const std::vector<RunResult>& column : comparison.runs) {
    Placing& placing = placings.emplace_back(Placing{comparison.schedulers[placings.size()]});
    for (const RunResult& run : column) placing.runs.push_back(measure(run, index++));
  }
  return Ranking::Of(goal, SeedsOf(comparison), std::move(placings), rules);
}

Ranking RankRow(const SectionPlan& plan, Metric metric, const Comparison& comparison,
                const RankingRules& rules) {
  const Goal goal = Goal::Of(metric, plan.section.group.value_or(""));
  return RankBy(goal, comparison, rules, [&](const RunResult& run, size_t index) {
    // A figure that judges nothing can be shown even for a run that was cut short.
    if (run.cut_short && goal.better == Better::kNeither)
      return Measurement{Measure(run, metric, plan.selections[index])};
    return goal.In(run, plan.selections[index]);
  });
}

Mark MarkFor(const Placing& placing) {
  if (placing.rank == 1) return Mark::kBest;
  if (placing.is_worst) return Mark::kWorst;
  return placing.standing == Standing::kWorse || !placing.value ? Mark::kNone : Mark::kUnsure;
}

ComparedMetric RowOf(const Ranking& ranking, const std::vector<std::string>& schedulers) {
  const bool is_judged = ranking.goal.better != Better::kNeither;
  const bool is_real = is_judged && ranking.HasRealDifference();
  ComparedMetric row{ranking.goal};
  for (const std::string& name : schedulers) {
    const Placing& placing = ranking.PlacingOf(name);
    row.values.push_back(
        {placing.value, placing.at_least, is_real ? MarkFor(placing) : Mark::kNone});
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

// What a user would notice in a metric. `slack` is added to both values, so that a large ratio
// between tiny values counts for little. A ratio of `step` matters as much as another metric's
// step.
struct Noticeable {
  double slack;
  double step;
};

std::optional<Noticeable> NoticeableIn(Metric metric) {
  switch (metric) {
    case Metric::kReal:
    case Metric::kFinish: return Noticeable{1e6, 1.25};
    case Metric::kLoops: return Noticeable{1, 1.25};
    case Metric::kLatencyP99:
    case Metric::kStartLatencyP99: return Noticeable{1e6, 2};
    case Metric::kLongestWait: return Noticeable{200e6, 2};
    case Metric::kMissed: return Noticeable{3, 2};
    default: return std::nullopt;
  }
}

// Of two figures, the one with the greater interest gets the verdict. A real difference comes
// first, and among real differences the length of the whole run does. Then comes the size of the
// gap.
std::optional<std::tuple<bool, bool, double>> InterestOf(const Ranking& ranking) {
  const Metric metric = ranking.goal.metric();
  const std::optional<Noticeable> noticeable = NoticeableIn(metric);
  if (!noticeable) return std::nullopt;
  const bool is_real = ranking.HasRealDifference();
  double steps = 0;
  for (const Placing& placing : ranking.placings) {
    if (placing.standing != (is_real ? Standing::kWorse : Standing::kUndecided) || !placing.value)
      continue;
    const double best = ranking.placings.front().mean().value_or(0);
    const double ratio = (placing.value->mean + noticeable->slack) / (best + noticeable->slack);
    steps = std::max(steps, std::abs(std::log(ratio)) / std::log(noticeable->step));
  }
  const bool all_sound = std::ranges::all_of(ranking.placings, &Placing::is_sound);
  return std::tuple(is_real,
                    metric == Metric::kReal && (is_real || !all_sound || !ranking.HasEnoughRuns()),
                    steps);
}

// Keeps the most interesting of the rankings that it is offered.
class FigureChoice {
 public:
  void Offer(Ranking ranking) {
    const auto interest = InterestOf(ranking);
    // A group's figure replaces an equal figure of the whole run, since it says whom that is about.
    const bool is_narrower =
        chosen_ && chosen_->goal.Task().empty() && chosen_->goal.metric() == ranking.goal.metric();
    if (!interest || interest < interest_ || (interest == interest_ && !is_narrower)) return;
    interest_ = interest;
    chosen_ = std::move(ranking);
  }

  std::optional<Ranking> Take() { return std::move(chosen_); }

 private:
  std::optional<Ranking> chosen_;
  std::optional<std::tuple<bool, bool, double>> interest_;
};

}  // namespace

std::vector<uint64_t> SeedsOf(const Comparison& comparison) {
  std::vector<uint64_t> seeds(comparison.seeds());
  std::ranges::transform(comparison.runs.front(), seeds.begin(), &RunResult::seed);
  return seeds;
}

Ranking RankOn(const Goal& goal, const Comparison& comparison, const RankingRules& rules) {
  return RankBy(goal, comparison, rules,
                [&](const RunResult& run, size_t /*index*/) { return goal.In(run); });
}

void CompareFigures(const Workload& workload, RankingRules rules, std::optional<Ranking> ranking,
                    Comparison& comparison) {
  std::vector<SectionPlan> plans = PlanSections(workload, comparison);
  // Any row may earn a star, so the rows share the error rate.
  int64_t judged_rows = 0;
  for (const SectionPlan& plan : plans) {
    if (!plan.section.is_shown) continue;
    judged_rows += std::ranges::count_if(
        plan.metrics, [](Metric metric) { return InfoOf(metric).better != Better::kNeither; });
  }
  rules.rankings *= static_cast<double>(judged_rows);

  comparison.sections.clear();
  comparison.headline =
      ranking ? std::optional(RowOf(*ranking, comparison.schedulers)) : std::nullopt;
  FigureChoice choice;
  for (SectionPlan& plan : plans) {
    for (const Metric metric : plan.metrics) {
      Ranking row = RankRow(plan, metric, comparison, rules);
      if (!HasValues(row)) continue;
      // The marks in the verdict's own row must agree with the verdict.
      const bool is_headline = ranking && !workload.fidelity && IsSameRow(ranking->goal, row.goal);
      plan.section.metrics.push_back(RowOf(is_headline ? *ranking : row, comparison.schedulers));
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
