// The metrics by which runs are judged. Tables, expectations and published cases all use these
// definitions.
//
//   Measure(result, Metric::kShare, TasksNamed(result, {"hog"}))
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/result.h"

namespace plugsched {

enum class Metric : uint8_t {
  kFinish,
  kFirstFinish,
  kReal,
  kCpuTime,
  kShare,
  kLeastShare,
  kMostShare,
  kEstimate,
  kUtilisation,
  kFairness,
  kWait,
  kLongestWait,
  kLatencyMean,
  kLatencyP50,
  kLatencyP99,
  kLatencyMax,
  kMissed,
  kMissedShare,
  kLoops,
  kSwitches,
  kMigrations,
  kPriority,
  kStartLatencyMean,
  kStartLatencyP99,
  kStartLatencyMax,
  kResponseMean,
  kResponseP50,
  kResponseP99,
  kResponseMax,
  kResponsePercentile,  // any other percentile, which a Quantity gives; see claims.h
  kThrottled,
  kNrPeriods,
  kNrThrottled,
  kThrottledShare,
};

// Whether the metric counts the periods of a quota, which only a cgroup has.
inline bool CountsQuotaPeriods(Metric metric) {
  return metric >= Metric::kNrPeriods && metric <= Metric::kThrottledShare;
}

inline bool IsResponseTime(Metric metric) {
  return metric >= Metric::kResponseMean && metric <= Metric::kResponsePercentile;
}

// Times are in ns, and a percentage is 100 for the whole.
enum class Unit : uint8_t { kTime, kPercent, kCount, kRatio };

// How files name the units, in the order of the enum.
inline constexpr std::array<std::string_view, 4> kUnitNames{"ns", "percent", "count", "ratio"};
inline std::string NameOf(Unit unit) { return std::string(kUnitNames[static_cast<size_t>(unit)]); }

// Which direction of a metric is an improvement.
enum class Better : uint8_t { kLower, kHigher, kNeither };

// How a metric is named, printed and ranked.
struct MetricInfo {
  Metric metric;
  std::string_view name;   // in files
  std::string_view label;  // in tables
  Unit unit;
  Better better;
};

std::span<const MetricInfo> AllMetrics();
const MetricInfo& InfoOf(Metric metric);

// The tasks over which a metric is measured. The pointers point into one RunResult.
struct Selection {
  std::vector<const TaskResult*> tasks;
  std::vector<const LatencySummary*> latencies;  // together they cover `tasks`
  bool unfinished = false;                       // the run ended before their work did

  // If there are any requests, response times are theirs and not the tasks'.
  std::vector<const RequestResult*> requests;

  // The cgroups that were named. `tasks` has the tasks that ended in them or beneath them.
  std::vector<const CgroupResult*> cgroups;
};

Selection AllTasks(const RunResult& result);
Selection OneTask(const TaskResult& task);
Selection OneCgroup(const RunResult& result, const CgroupResult& cgroup);
std::vector<Selection> EachGroup(const RunResult& result);

// Each name selects the group of that name or, if there is no such group, the task. It also selects
// the kind of request of that name. A name that nothing has is taken as a shell pattern and, if it
// begins with a slash, as the path of a cgroup. An empty list selects all tasks and all requests.
Selection TasksNamed(const RunResult& result, const std::vector<std::string>& names);

// The times from the creation of each task to its first run.
LatencySummary StartLatency(const Selection& selection);

// The response times of the selected requests or, if there are none, of the selected tasks.
ResponseTimes ResponsesOf(const RunResult& result, const Selection& selection);

// Gives one of the response metrics of `times`. Only kResponsePercentile needs `percentile`.
std::optional<double> StatisticOf(const LatencyHistogram& times, Metric metric,
                                  std::optional<double> percentile = std::nullopt);

// Returns nullopt if the metric has no value for the selection. For example, there is no latency
// without a wake-up, and no finish time while a task has not ended. The value may be only a lower
// bound, or flatter a run that did less: MeasurementOf, in measurement.h, also says that.
std::optional<double> Measure(const RunResult& result, Metric metric, const Selection& selection);

// Formats a value to a few digits, with its unit. A missing value is "-".
std::string FormatValue(std::optional<double> value, Unit unit);

}  // namespace plugsched
