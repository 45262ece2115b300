#include "framework/study/compare/compare.h"

#include <algorithm>

#include "framework/model/status.h"

namespace plugsched {
namespace {

void Rank(ComparedMetric& row) {
  std::vector<Spread> known;
  for (const auto& value : row.values) {
    if (value) known.push_back(*value);
  }
  const auto [least, most] = std::ranges::minmax(known, {}, &Spread::mean);
  const bool complete = known.size() == row.values.size();
  const bool all_overlap = std::ranges::all_of(known, [&](const Spread& one) {
    return std::ranges::all_of(known, [&](const Spread& other) { return one.Overlaps(other); });
  });
  row.within_spread = complete && all_overlap && least.mean != most.mean;

  const Better better = InfoOf(row.metric).better;
  const Spread& best = better == Better::kLower ? least : most;
  const bool contested = better != Better::kNeither && !(complete && all_overlap);
  for (const auto& value : row.values) {
    row.best.push_back(contested && value && value->Overlaps(best));
  }
}

// `selections` has one entry for each run.
ComparedTasks CompareTasks(const Comparison& comparison, const std::vector<Selection>& selections,
                           const std::vector<Metric>& metrics) {
  ComparedTasks section;
  for (const Metric metric : metrics) {
    ComparedMetric row{metric};
    std::vector<std::optional<double>> values;
    for (size_t run = 0; run < comparison.runs.size(); ++run) {
      section.count = std::max(section.count, selections[run].tasks.size());
      // A run that was cut short has no value here, since it could otherwise win by doing less.
      const bool has_no_value =
          comparison.runs[run].cut_short && InfoOf(metric).better != Better::kNeither;
      values.push_back(has_no_value ? std::nullopt
                                    : Measure(comparison.runs[run], metric, selections[run]));
      if (std::ssize(values) < comparison.seeds) continue;
      row.values.push_back(Spread::Of(values));
      values.clear();
    }
    if (std::ranges::none_of(row.values, [](const auto& value) { return value.has_value(); }))
      continue;
    Rank(row);
    section.metrics.push_back(row);
  }
  return section;
}

std::vector<Metric> MetricsForRun(const Workload& workload) {
  std::vector<Metric> metrics{Metric::kUtilisation, Metric::kCpuTime,    Metric::kFairness,
                              Metric::kLongestWait, Metric::kLatencyP99, Metric::kSwitches};
  if (!workload.duration) metrics.insert(metrics.begin(), Metric::kReal);
  if (workload.machine.cpus > 1) metrics.push_back(Metric::kMigrations);
  return metrics;
}

// `spec` is the first task of the group.
std::vector<Metric> MetricsForGroup(const TaskSpec& spec, const Workload& workload) {
  // A trace's tasks get their recorded CPU time under every scheduler, so their shares say little.
  if (workload.fidelity)
    return {Metric::kFinish, Metric::kWait, Metric::kLatencyP99, Metric::kMissed};
  std::vector<Metric> metrics;
  if (spec.count > 1) metrics.push_back(Metric::kFirstFinish);
  if (spec.count > 0) metrics.push_back(Metric::kFinish);
  metrics.push_back(Metric::kShare);
  if (spec.count > 1) metrics.insert(metrics.end(), {Metric::kLeastShare, Metric::kMostShare});
  metrics.insert(metrics.end(), {Metric::kLatencyP99, Metric::kMissed});
  const bool periodic = std::ranges::count(spec.steps, Action::kPeriod, &Step::action) > 0;
  if (spec.repeat == kForever && !periodic) metrics.push_back(Metric::kLoops);
  return metrics;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const Workload& workload,
                                   const std::vector<Contender>& contenders, int seeds,
                                   const JobRunner& runner) {
  Comparison comparison{.seeds = seeds};
  std::vector<std::vector<Job>> batches;
  for (const Contender& contender : contenders) {
    std::vector<Job>& jobs = batches.emplace_back();
    for (int seed = 0; seed < seeds; ++seed)
      jobs.push_back({&workload, &contender, workload.seed + seed});
  }
  PS_ASSIGN_OR_RETURN(std::vector<BatchResult> results, runner.RunBatches(batches));
  for (size_t i = 0; i < contenders.size(); ++i) {
    const std::string name = contenders[i].plugin.name();
    if (results[i].ok()) {
      comparison.schedulers.push_back(name);
      std::ranges::move(*results[i], std::back_inserter(comparison.runs));
    } else {
      comparison.failures.push_back({name, std::string(results[i].status().message())});
    }
  }
  if (comparison.runs.empty()) return comparison;

  std::vector<Selection> everyone;
  const std::vector<int> numbers = workload.GroupNumbers();
  std::vector<const TaskSpec*> firsts;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == std::ssize(firsts)) firsts.push_back(&workload.tasks[i]);
  }
  std::vector<std::vector<Selection>> groups(firsts.size());
  for (const RunResult& run : comparison.runs) {
    everyone.push_back(AllTasks(run));
    std::vector<Selection> own = EachGroup(run);
    for (size_t i = 0; i < groups.size(); ++i) groups[i].push_back(std::move(own[i]));
  }
  comparison.sections.push_back(CompareTasks(comparison, everyone, MetricsForRun(workload)));
  for (size_t i = 0; i < groups.size(); ++i) {
    ComparedTasks section =
        CompareTasks(comparison, groups[i], MetricsForGroup(*firsts[i], workload));
    section.group = firsts[i]->GroupName();
    section.cpu_time =
        Measure(comparison.runs.front(), Metric::kCpuTime, groups[i].front()).value_or(0);
    if (section.count > 0) comparison.sections.push_back(std::move(section));
  }
  return comparison;
}

}  // namespace plugsched
