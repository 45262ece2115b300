// The figures by which runs are judged, each defined once for tables, expectations and cases.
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
  kMaxShare,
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
};

// Times are in ns, and percentages run to 100.
enum class Unit : uint8_t { kTime, kPercent, kCount, kRatio };

// How files name the units, in the order of the enum.
inline constexpr std::array<std::string_view, 4> kUnitNames{"ns", "percent", "count", "ratio"};
inline std::string NameOf(Unit unit) { return std::string(kUnitNames[static_cast<size_t>(unit)]); }

enum class Better : uint8_t { kLower, kHigher, kNeither };

struct MetricInfo {
  Metric metric;
  std::string_view name;   // in files
  std::string_view label;  // in tables
  Unit unit;
  Better better;
};

std::span<const MetricInfo> AllMetrics();
const MetricInfo& InfoOf(Metric metric);

// Some tasks of one run.
struct Selection {
  std::vector<const TaskResult*> tasks;
  std::vector<const LatencySummary*> latencies;  // which together cover those tasks
};

Selection AllTasks(const RunResult& result);
Selection OneTask(const TaskResult& task);
std::vector<Selection> EachGroup(const RunResult& result);

// Each name is that of a group or, failing that, of a task. No names give all tasks.
Selection TasksNamed(const RunResult& result, const std::vector<std::string>& names);

// Nothing if the metric has no value there: no wake-ups for a latency, or a task that has not ended
// for a finish.
std::optional<double> Measure(const RunResult& result, Metric metric, const Selection& selection);

// To a few digits, with its unit; "-" for nothing.
std::string FormatValue(std::optional<double> value, Unit unit);

}  // namespace plugsched
