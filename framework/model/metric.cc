#include "framework/model/metric.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "framework/model/selection.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// In the order of the enum.
constexpr std::array<MetricInfo, 34> kMetrics{{
    {Metric::kFinish, "finish", "finish", Unit::kTime, Better::kLower},
    {Metric::kFirstFinish, "first_finish", "first finish", Unit::kTime, Better::kNeither},
    {Metric::kReal, "real", "real time", Unit::kTime, Better::kLower},
    {Metric::kCpuTime, "cpu_time", "CPU time", Unit::kTime, Better::kNeither},
    {Metric::kShare, "share", "%CPU", Unit::kPercent, Better::kNeither},
    {Metric::kLeastShare, "least_share", "minimum %CPU", Unit::kPercent, Better::kNeither},
    {Metric::kMostShare, "most_share", "maximum %CPU", Unit::kPercent, Better::kNeither},
    {Metric::kEstimate, "estimate", "own %CPU estimate", Unit::kPercent, Better::kNeither},
    {Metric::kUtilisation, "utilisation", "utilisation", Unit::kPercent, Better::kNeither},
    {Metric::kFairness, "fairness", "fairness", Unit::kRatio, Better::kNeither},
    {Metric::kWait, "wait", "wait", Unit::kTime, Better::kNeither},
    {Metric::kLongestWait, "longest_wait", "longest wait", Unit::kTime, Better::kLower},
    {Metric::kLatencyMean, "latency_mean", "wake latency mean", Unit::kTime, Better::kLower},
    {Metric::kLatencyP50, "latency_p50", "wake latency p50", Unit::kTime, Better::kLower},
    {Metric::kLatencyP99, "latency_p99", "wake latency p99", Unit::kTime, Better::kLower},
    {Metric::kLatencyMax, "latency_max", "wake latency max", Unit::kTime, Better::kLower},
    {Metric::kMissed, "missed", "missed periods", Unit::kCount, Better::kLower},
    {Metric::kMissedShare, "missed_share", "periods missed", Unit::kPercent, Better::kLower},
    {Metric::kLoops, "loops", "loops", Unit::kCount, Better::kHigher},
    {Metric::kSwitches, "switches", "switches", Unit::kCount, Better::kLower},
    {Metric::kMigrations, "migrations", "migrations", Unit::kCount, Better::kLower},
    {Metric::kPriority, "priority", "PR", Unit::kCount, Better::kNeither},
    {Metric::kStartLatencyMean, "start_latency_mean", "start latency mean", Unit::kTime,
     Better::kLower},
    {Metric::kStartLatencyP99, "start_latency_p99", "start latency p99", Unit::kTime,
     Better::kLower},
    {Metric::kStartLatencyMax, "start_latency_max", "start latency max", Unit::kTime,
     Better::kLower},
    {Metric::kResponseMean, "response_mean", "response time mean", Unit::kTime, Better::kLower},
    {Metric::kResponseP50, "response_p50", "response time p50", Unit::kTime, Better::kLower},
    {Metric::kResponseP99, "response_p99", "response time p99", Unit::kTime, Better::kLower},
    {Metric::kResponseMax, "response_max", "response time max", Unit::kTime, Better::kLower},
    {Metric::kResponsePercentile, "response_pN", "response time pN", Unit::kTime, Better::kLower},
    {Metric::kThrottled, "throttled", "throttled time", Unit::kTime, Better::kLower},
    {Metric::kNrPeriods, "nr_periods", "nr_periods", Unit::kCount, Better::kNeither},
    {Metric::kNrThrottled, "nr_throttled", "nr_throttled", Unit::kCount, Better::kLower},
    {Metric::kThrottledShare, "throttled_share", "periods throttled", Unit::kPercent,
     Better::kLower},
}};

double Real(Duration duration) { return static_cast<double>(duration.count()); }
double Real(int64_t count) { return static_cast<double>(count); }

std::optional<double> Percent(double part, double whole) {
  return whole > 0 ? std::optional(100 * part / whole) : std::nullopt;
}

// The minimum, maximum and sums of some values. A missing value is ignored.
struct Values {
  void Add(std::optional<double> value) {
    if (!value) return;
    least = std::min(least.value_or(*value), *value);
    most = std::max(most.value_or(*value), *value);
    sum += *value;
    squares += *value * *value;
    ++count;
  }

  std::optional<double> least;
  std::optional<double> most;
  double sum = 0;
  double squares = 0;
  double count = 0;
};

// Whether a cgroup has the figure even if it has no tasks at the end.
bool CgroupsKeep(Metric metric) {
  return metric == Metric::kCpuTime || metric == Metric::kShare || metric == Metric::kUtilisation ||
         metric == Metric::kThrottled || CountsQuotaPeriods(metric);
}

// If no cgroup is selected, this counts the periods of all cgroups.
double PeriodsOf(const RunResult& result, const Selection& selection,
                 int64_t CgroupResult::* counter) {
  int64_t sum = 0;
  for (const CgroupResult* cgroup : selection.cgroups) sum += cgroup->*counter;
  if (!selection.cgroups.empty()) return Real(sum);
  for (const CgroupResult& cgroup : result.cgroups) sum += cgroup.*counter;
  return Real(sum);
}

// Computes sums and extremes over the selected tasks of one run.
class TaskStatistics {
 public:
  TaskStatistics(const RunResult& result, const Selection& selection)
      : result_(result), selection_(selection) {}

  template <class Field>
  double Total(Field TaskResult::* field) const {
    return Over([&](const TaskResult& task) { return Real(task.*field); }).sum;
  }

  template <class Reading>
  Values Over(Reading reading) const {
    Values values;
    for (const TaskResult* task : selection_.tasks) values.Add(reading(*task));
    return values;
  }

  Values Ends() const {
    return Over([](const TaskResult& task) {
      return task.end ? std::optional(Real(*task.end)) : std::nullopt;
    });
  }

  std::optional<double> Finish() const {
    const Values ends = Ends();
    return ends.count == Real(std::ssize(selection_.tasks)) ? ends.most : std::nullopt;
  }

  // The time from the first task's start to the last task's end.
  double Span() const {
    const Values starts = Over([](const TaskResult& task) { return Real(task.start); });
    return Finish().value_or(Real(result_.elapsed)) - starts.least.value_or(0);
  }

  // A cgroup's own figure is used, because that is right even if tasks have moved in or out.
  double CpuTime() const {
    std::vector<const CgroupResult*> outermost;
    double sum = 0;
    for (const CgroupResult* cgroup : selection_.cgroups) {
      if (IsInAny(cgroup->settings.path, outermost)) continue;
      outermost.push_back(cgroup);
      sum += Real(cgroup->run);
    }
    return sum + TotalOutside(outermost, &TaskResult::run);
  }

  // If tasks have moved, the lives of a cgroup's last tasks do not tell when it was in use.
  std::optional<double> Share() const {
    const double cpu_time = CpuTime();
    const bool have_moved = cpu_time != Total(&TaskResult::run);
    return Percent(cpu_time, have_moved ? Real(result_.elapsed) : Span());
  }

  // A cgroup with no quota of its own has no throttled time in cpu.stat, so its tasks' time counts.
  double Throttled() const {
    std::vector<const CgroupResult*> limited = selection_.cgroups;
    std::erase_if(limited, [](const CgroupResult* cgroup) { return !cgroup->settings.max; });
    double sum = TotalOutside(limited, &TaskResult::throttled);
    for (const CgroupResult* cgroup : limited) sum += Real(cgroup->throttled);
    return sum;
  }

  Values Shares() const {
    return Over([](const TaskResult& task) {
      return Percent(Real(task.run), Real(task.run + task.wait + task.sleep));
    });
  }

  std::optional<double> Estimate() const {
    const Values estimates = Over([](const TaskResult& task) {
      return task.usage_estimate ? Percent(*task.usage_estimate, 1e6) : std::nullopt;
    });
    return estimates.count > 0 ? std::optional(estimates.sum) : std::nullopt;
  }

  // Jain's index of how much of the CPU time that it wanted each task got. Throttled time is left
  // out, because the scheduler has no say in it.
  std::optional<double> Fairness() const {
    const Values got = Over([](const TaskResult& task) {
      return Percent(Real(task.run), Real(task.run + task.wait - task.throttled));
    });
    if (got.count == 0) return std::nullopt;
    return got.squares > 0 ? got.sum * got.sum / (got.count * got.squares) : 1;
  }

  // If several groups are selected, this is the worst of their latencies.
  std::optional<double> Latency(Duration LatencySummary::* field) const {
    Values values;
    for (const LatencySummary* latency : selection_.latencies) {
      if (latency->count > 0) values.Add(Real(latency->*field));
    }
    return values.most;
  }

  std::optional<double> OfStartLatency(Duration LatencySummary::* field) const {
    const LatencySummary latency = StartLatency(selection_);
    return latency.count > 0 ? std::optional(Real(latency.*field)) : std::nullopt;
  }

 private:
  double TotalOutside(const std::vector<const CgroupResult*>& cgroups,
                      Duration TaskResult::* field) const {
    return Over([&](const TaskResult& task) {
             return IsInAny(task.cgroup, cgroups) ? 0 : Real(task.*field);
           })
        .sum;
  }

  const RunResult& result_;
  const Selection& selection_;
};

std::string WithCommas(int64_t number) {
  std::string digits = std::to_string(number);
  for (auto gap = std::ssize(digits) - 3; gap > (number < 0 ? 1 : 0); gap -= 3) {
    digits.insert(digits.begin() + gap, ',');
  }
  return digits;
}

}  // namespace

std::span<const MetricInfo> AllMetrics() { return kMetrics; }

const MetricInfo& InfoOf(Metric metric) { return kMetrics[static_cast<size_t>(metric)]; }

LatencySummary StartLatency(const Selection& selection) {
  LatencyHistogram finished;
  LatencyHistogram unfinished;
  for (const TaskResult* task : selection.tasks) {
    if (task->start_latency) {
      finished.Add(*task->start_latency);
    } else if (task->unfinished_wait > Duration(0) && task->sleep == Duration(0)) {
      unfinished.Add(task->unfinished_wait);
    }
  }
  return finished.SummaryWith(unfinished);
}

ResponseTimes ResponsesOf(const RunResult& result, const Selection& selection) {
  ResponseTimes times;
  for (const RequestResult* request : selection.requests) times.Merge(request->response);
  if (!selection.requests.empty() || result.task_responses.empty()) return times;
  for (const TaskResult* task : selection.tasks)
    times.Merge(result.task_responses[task - result.tasks.data()]);
  return times;
}

std::optional<double> StatisticOf(const LatencyHistogram& times, Metric metric,
                                  std::optional<double> percentile) {
  if (times.count() == 0) return std::nullopt;
  switch (metric) {
    case Metric::kResponseMean: return Real(times.Summary().mean);
    case Metric::kResponseP50: return Real(times.Summary().p50);
    case Metric::kResponseP99: return Real(times.Summary().p99);
    case Metric::kResponseMax: return Real(times.Summary().max);
    default: return percentile ? std::optional(Real(times.Percentile(*percentile))) : std::nullopt;
  }
}

std::optional<double> Measure(const RunResult& result, Metric metric, const Selection& selection) {
  if (IsResponseTime(metric)) return StatisticOf(ResponsesOf(result, selection).All(), metric);
  if (selection.tasks.empty() && (selection.cgroups.empty() || !CgroupsKeep(metric)))
    return std::nullopt;
  const auto periods = [&](int64_t CgroupResult::* counter) {
    return PeriodsOf(result, selection, counter);
  };
  const TaskStatistics statistics(result, selection);
  switch (metric) {
    case Metric::kFinish: return statistics.Finish();
    case Metric::kFirstFinish: return statistics.Ends().least;
    case Metric::kReal: return statistics.Span();
    case Metric::kCpuTime: return statistics.CpuTime();
    case Metric::kShare: return statistics.Share();
    case Metric::kLeastShare: return statistics.Shares().least;
    case Metric::kMostShare: return statistics.Shares().most;
    case Metric::kEstimate: return statistics.Estimate();
    case Metric::kUtilisation:
      return Percent(statistics.CpuTime(), Real(result.elapsed) * result.cpus);
    case Metric::kFairness: return statistics.Fairness();
    case Metric::kWait: return statistics.Total(&TaskResult::wait);
    case Metric::kLongestWait:
      return statistics.Over([](const TaskResult& task) { return Real(task.longest_wait); }).most;
    case Metric::kLatencyMean: return statistics.Latency(&LatencySummary::mean);
    case Metric::kLatencyP50: return statistics.Latency(&LatencySummary::p50);
    case Metric::kLatencyP99: return statistics.Latency(&LatencySummary::p99);
    case Metric::kLatencyMax: return statistics.Latency(&LatencySummary::max);
    case Metric::kMissed:
      if (statistics.Total(&TaskResult::periods) == 0) return std::nullopt;
      return statistics.Total(&TaskResult::missed_periods);
    case Metric::kMissedShare:
      return Percent(statistics.Total(&TaskResult::missed_periods),
                     statistics.Total(&TaskResult::periods));
    case Metric::kLoops: return statistics.Total(&TaskResult::loops);
    case Metric::kSwitches: return statistics.Total(&TaskResult::dispatches);
    case Metric::kMigrations: return statistics.Total(&TaskResult::migrations);
    case Metric::kPriority:
      return statistics.Over([](const TaskResult& task) { return task.priority; }).most;
    case Metric::kStartLatencyMean: return statistics.OfStartLatency(&LatencySummary::mean);
    case Metric::kStartLatencyP99: return statistics.OfStartLatency(&LatencySummary::p99);
    case Metric::kStartLatencyMax: return statistics.OfStartLatency(&LatencySummary::max);
    case Metric::kThrottled: return statistics.Throttled();
    case Metric::kNrPeriods: return periods(&CgroupResult::nr_periods);
    case Metric::kNrThrottled: return periods(&CgroupResult::nr_throttled);
    case Metric::kThrottledShare:
      return Percent(periods(&CgroupResult::nr_throttled), periods(&CgroupResult::nr_periods))
          .value_or(0);
    default: return std::nullopt;
  }
}

std::string FormatValue(std::optional<double> value, Unit unit) {
  constexpr double kLargestWhole = 9e18;
  if (!value) return "-";
  if (std::isinf(*value)) return unit == Unit::kTime ? "never" : "infinite";
  if (!(std::abs(*value) < kLargestWhole)) return absl::StrFormat("%.3g", *value);
  switch (unit) {
    case Unit::kTime: return FormatRoughly(Duration(std::llround(*value)));
    case Unit::kPercent: return absl::StrFormat("%.*f%%", *value > 0 && *value < 1 ? 2 : 1, *value);
    case Unit::kRatio: return absl::StrFormat("%.*f", *value < 10 ? 3 : 1, *value);
    case Unit::kCount:
      if (std::abs(*value) < 100 && *value != std::round(*value))
        return absl::StrFormat("%.1f", *value);
      return WithCommas(std::llround(*value));
  }
  return "";
}

}  // namespace plugsched
